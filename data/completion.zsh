#compdef stowage
# Completion of stowage for zsh.
_stowage() {
  local -a lines offers
  lines=("${(@f)$(${~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
  [[ $PREFIX != -*=* ]] || compset -P 1 '*='
  if [[ $lines[-1] == :0 ]]; then
    _files
  else
    offers=("${(@)${(@)lines[1,-2]}/$'\t'/:}")
    _describe stowage offers
  fi
}

# The file is either loaded as the function itself, or sourced.
if [[ $funcstack[1] == _stowage ]]; then
  _stowage "$@"
else
  compdef _stowage stowage
fi
