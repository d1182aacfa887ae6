# shellcheck shell=bash
# Completion for bash, and for zsh after `autoload -U bashcompinit && bashcompinit`.
# Names come from the program itself, so that they cannot go stale.

_exitbench_values() {
    case $2 in
    --mitigation | --baseline | --show) "$1" --help-names=mitigation ;;
    --exit) "$1" --help-names=exit ;;
    --workload) echo all disk-{read,write} net-{user,tap,vhost} {tcp,udp}-{user,bridge,vhost} fio-rand{read,write} ;;
    --guest) echo builtin linux ;;
    --source) echo debugfs tracepoint ;;
    --format) echo text json csv markdown html tap prometheus benchmark-action bencher ;;
    --probe) echo history returns ;;
    --gate) echo cost round-trip ;;
    --site) echo vmm guest ;;
    --ibpb-route) echo kvm prctl msr ;;
    --ioeventfd) echo on off ;;
    esac
}

_exitbench() {
    local program=${COMP_WORDS[0]} line=${COMP_LINE:0:COMP_POINT} words word before='' choices command=()
    read -ra words <<<"$line"
    word=${line##* }
    local commands
    commands=$("$program" --help | sed -n 's/^  [^ -][^ ]* \([a-z][a-z]*\).*/\1/p' | tr '\n' ' ')
    [[ " $commands" != *" ${words[1]:-.} "* ]] || command=("${words[1]}")

    if [[ $word == --*=* ]]; then
        choices=$(_exitbench_values "$program" "${word%%=*}")
        word=${word#*=}
        [[ $word != *,* ]] || before=${word%,*},
        word=${word##*,}
    elif [[ $word == -* ]]; then
        choices=$("$program" "${command[@]}" --help | grep -o '^  --[a-z-]*=\?')
    elif [ "$COMP_CWORD" -eq 1 ]; then
        choices="$commands help"
    elif [ "${words[1]}" = help ]; then
        choices="$commands $("$program" --help-names=mitigation) $("$program" --help-names=exit)"
        choices+=" $("$program" --help-names=word | tr '|' '\n' | grep -v ' ')"
    fi
    mapfile -t COMPREPLY < <(compgen -P "$before" -W "${choices:-}" -- "$word")
    [[ ${COMPREPLY[0]:-} != *= ]] || compopt -o nospace 2>/dev/null || true
}

complete -o default -F _exitbench exitbench vmm
