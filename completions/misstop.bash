# bash completion for misstop. The program itself supplies its options and names.

# _misstop_offer WORDS: completes $current, or the last item if it is a list.
_misstop_offer() {
    local last=${current##*,}
    mapfile -t COMPREPLY < <(compgen -P "${current%"$last"}" -W "$1" -- "$last")
}

_misstop_names() {
    _misstop_offer "$("$program" --list-names "$1" 2>/dev/null)"
}

_misstop_files() {
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "$1" -- "$current")
}

_misstop() {
    local program=${1/#\~/$HOME} current=$2 option=$3 i

    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            if declare -F _command_offset >/dev/null; then
                _command_offset $((i + 1))
            elif ((i + 1 == COMP_CWORD)); then
                _misstop_files -c
            else
                _misstop_files -f
            fi
            return
        fi
    done

    # bash splits --option=value into three words.
    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $current != = ]] || current=

    case $option in
    -c | --columns | -s | --sort | --explain) _misstop_names columns ;;
    -g | --groups) _misstop_names groups ;;
    --theme | --profile)
        if [[ $current == [.~]* || $current == */* ]]; then _misstop_files -f; else _misstop_names "${option#--}s"; fi
        ;;
    -f | --format) _misstop_offer 'text csv json prometheus' ;;
    --by) _misstop_offer 'cpu core l3 node socket all process thread cgroup function line' ;;
    --mux) _misstop_offer 'kernel sampler none' ;;
    --list-names) _misstop_offer 'columns groups themes profiles' ;;
    -o | --output | --config | --record | --replay | --baseline) _misstop_files -f ;;
    -G | --cgroup) _misstop_files -d ;;
    -d | --delay | -n | --iterations | -C | --cpu | -e | --event | -p | --pid | --from | --to | --cache-sizes | \
        --fail-if | --repeat) COMPREPLY=() ;;
    *) _misstop_offer "$("$program" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]+' | sort -u)" ;;
    esac
}

complete -F _misstop misstop
