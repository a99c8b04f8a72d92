# shellcheck shell=bash
# What test_commands.py puts in the place of commands that need root, another machine or minutes.

# Everything but the build, which the tests have had already.
scripts/demo() (
    # shellcheck disable=SC2317
    make() { :; }
    export -f make
    BUILD=$PWD/../../build "$CHECKOUT/scripts/demo"
)

# The emulated machine is booted by scripts/check-arm64. Here the command runs on this one.
scripts/arm64() {
    cp archive.py work.py && "$@"
}

# Without the change of owner, since the service runs as the test's user.
install() {
    [[ $1 == -d && $2 == -o ]] && command install -d "${@:4}"
}

# The container is a plain process, whose entrypoint is the example server.
docker() {
    local variables=() entrypoint
    if [[ $1 == exec ]]; then
        "${@:3}"
        return
    fi
    shift
    while [[ $1 == -* ]]; do
        case $1 in
        -d) shift && continue ;;
        -e) variables+=("$2") ;;
        --entrypoint) entrypoint=$2 ;;
        --name | -v) ;;
        *) return 125 ;;
        esac
        shift 2
    done
    printf '#!/bin/sh\nexec ./server\n' >entrypoint.sh && chmod +x entrypoint.sh
    shift
    env "${variables[@]}" "$entrypoint" "${@/#\/entrypoint.sh/./entrypoint.sh}" 2>container.log &
    until grep -qs ready container.log; do
        kill -0 $! && command sleep 0.02 || return
    done
}

# A long sleep is for a service to be sampled, so it lasts until the container's has been.
sleep() {
    if (($1 <= 1)); then
        command sleep "$1"
        return
    fi
    until sampler report ../../profile/cpu.data | grep -q look_up; do
        command sleep 0.02
    done
}
