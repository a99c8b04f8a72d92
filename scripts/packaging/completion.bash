# shellcheck shell=bash
# Bash completion for sampler and sampler-push. Commands, flags and values come from the programs
# themselves.

_sampler_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

# Prints a line for each flag, with a space after those that take a value.
_sampler_flags() {
    "$@" --help 2>/dev/null | sed -En '
        /^ {2,6}-/!d
        s/^ +//; s/  .*//
        s/^(-.), (--[a-z-]+)( ?).*/\1\3\n\2\3/p
        s/^(--[a-z-]+ ?).*/\1/p'
}

# The last argument is a flag. Its refusal of a value names the words that it accepts, if it has a
# fixed set; --help keeps the command from running otherwise. Attaching takes a running process.
_sampler_values() {
    if [[ ${*: -1} == -p || ${*: -1} == --attach ]]; then
        (cd /proc && echo [0-9]*)
        return
    fi
    "$@" '?' --help 2>&1 >/dev/null |
        sed -En 's/.*expected (one of |any of )?(([a-z-]+(,|, | or ))+[a-z-]+)(;.*)?$/\2/p' |
        sed 's/,\| or / /g'
}

_sampler() {
    local current=${COMP_WORDS[COMP_CWORD]} command=("${COMP_WORDS[0]/#\~\//$HOME/}") first=1
    local flags flag='' word index
    COMPREPLY=()
    if [[ ${command[0]} != *-push ]]; then
        if ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then
            _sampler_offer "--help --version $("${command[0]}" --help 2>/dev/null |
                sed -n '/^Commands:/,/^$/s/^  \([a-z-]\+\) .*/\1/p')" "$current"
            return
        fi
        command+=("${COMP_WORDS[1]}") first=2
    fi

    flags=$'\n'$(_sampler_flags "${command[@]}")$'\n'
    for ((index = first; index <= COMP_CWORD; index++)); do
        word=${COMP_WORDS[index]}
        if [[ $flag ]]; then
            # Bash makes three words of --flag=value.
            [[ $word == = ]] || ((index == COMP_CWORD)) || flag=''
        elif [[ ${command[1]-} == record && ($word != -* || ${COMP_WORDS[index - 1]} == --) ]]; then
            _sampler_recorded_command "$index"
            return
        elif ((index < COMP_CWORD)) && [[ $flags == *$'\n'"$word "$'\n'* ]]; then
            flag=$word
        fi
    done

    if [[ $flag ]]; then
        # Of a list with commas, the last item is completed.
        current=${current#=}
        _sampler_offer "$(_sampler_values "${command[@]}" "$flag")" "${current##*,}"
        COMPREPLY=("${COMPREPLY[@]/#/${current%"${current##*,}"}}")
    elif [[ $current == -* ]]; then
        _sampler_offer "--help $(grep -e ^-- <<<"$flags")" "$current"
    fi
}

# Completes the command line that starts at the given word.
_sampler_recorded_command() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)); then
        mapfile -t COMPREPLY < <(compgen -c -- "${COMP_WORDS[COMP_CWORD]}")
    fi
}

complete -o default -F _sampler sampler sampler-push
