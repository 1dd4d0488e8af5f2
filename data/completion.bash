# Completion of stowage for bash.
_stowage() {
  local typed=${COMP_LINE:0:COMP_POINT} words line
  # COMP_WORDS would be split at the = of a flag.
  read -r -a words <<<"$typed"
  [[ $typed != *[[:space:]] ]] || words+=("")
  COMPREPLY=()
  while IFS= read -r line; do
    case $line in
      :0) compopt -o default ;;
      :*) ;;
      *) COMPREPLY+=("${line%%$'\t'*}") ;;
    esac
  done < <("${words[0]/#\~\//$HOME/}" __complete "${words[@]:1}" 2>/dev/null)
}
complete -F _stowage stowage
