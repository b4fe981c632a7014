# shellcheck shell=bash
# Bash completion for mpiguard. It asks the command for its options and rules.

_mpiguard_offer() {
    mapfile -t COMPREPLY < <(compgen "$@")
}

_mpiguard_rules() {
    "${COMP_WORDS[0]}" explain | cut -d ' ' -f 1
}

_mpiguard_value() {
    local option=$1 typed=$2 argument
    argument=$("${COMP_WORDS[0]}" list-options words | sed -n "s/^$option=//p")
    case $argument in
    *'|'*) _mpiguard_offer -W "${argument//|/ }" -- "$typed" ;;
    RULE*) _mpiguard_offer -P "${typed%"${typed##*,}"}" -W "all $(_mpiguard_rules)" -- "${typed##*,}" ;;
    FILE | DIR) compopt -o default 2>/dev/null ;;
    esac
}

_mpiguard() {
    local typed=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} first=1
    COMPREPLY=()
    # Bash makes three words of --level=local.
    while ((first < COMP_CWORD)) &&
        [[ ${COMP_WORDS[first]} == [-=]* || ${COMP_WORDS[first - 1]} == = ]]; do
        ((first++))
    done
    local command=
    ((first < COMP_CWORD)) && command=${COMP_WORDS[first]}

    if [[ $command == explain ]]; then
        _mpiguard_offer -W "hang $(_mpiguard_rules)" -- "$typed"
    elif [[ $command == status || $command == diff ]]; then
        compopt -o default 2>/dev/null
    elif [[ $command && $command != report ]]; then
        [[ $command == cc || $command == build-backend ]] && ((first++))
        declare -F _command_offset >/dev/null && _command_offset "$first"
    elif [[ $typed == = ]]; then
        _mpiguard_value "$previous" ""
    elif [[ $previous == = ]]; then
        _mpiguard_value "${COMP_WORDS[COMP_CWORD - 2]}" "$typed"
    elif [[ $typed == -* ]]; then
        _mpiguard_offer -W "--help --version --print-preload \
            $("${COMP_WORDS[0]}" list-options words | sed 's/=.*/=/')" -- "$typed"
        [[ ${COMPREPLY[0]} == *= ]] && compopt -o nospace 2>/dev/null
    elif [[ $command == report || $typed == */* ]]; then
        compopt -o default 2>/dev/null
    else
        _mpiguard_offer -c -W "report status diff explain doctor cc build-backend" -- "$typed"
    fi
    return 0
}

complete -F _mpiguard mpiguard
