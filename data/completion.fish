# Completion of stowage for fish.
function __stowage_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    command -q -- $words[1]; or return
    set -l lines (command $words[1] __complete $words[2..] "$typed" 2>/dev/null)
    set -l flag (string match -r -- '^-[^=]*=' "$typed")
    if test "$lines[-1]" = :0
        set lines (__fish_complete_path (string replace -r -- '^-[^=]*=' '' "$typed"))
    else
        set -e lines[-1]
    end
    for line in $lines
        printf '%s%s\n' "$flag" $line
    end
end
complete -c stowage -f -a '(__stowage_complete)'
