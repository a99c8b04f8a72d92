# shellcheck shell=bash disable=SC2034
# Sourced by every script: strict mode, the checkout as the current directory, shared helpers.
set -euo pipefail
SCRIPT=$(realpath "$0")
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
source scripts/lib/packages.sh

BUILD=${BUILD:-build}
export TEST_BUILD=$BUILD PYTHONDONTWRITEBYTECODE=1
# The distribution's Python is the one that sees its packages, whichever comes first on the PATH.
PYTHON=${PYTHON:-/usr/bin/python3}

build() {
    make -s --no-print-directory -j"$(nproc)" BUILD="$BUILD" "$@"
}

step() {
    printf '\n== %s\n' "$*"
}

fail() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# Prints the comment at the top of the running script, and exits with the given status.
usage() {
    sed -n '1d; /^#/!q; s/^# \?//p' "$SCRIPT" >&$(($1 ? 2 : 1))
    exit "$1"
}

# Answers --help, and refuses any other argument.
no_arguments() {
    case ${1-} in
    '') ;;
    -h | --help) usage 0 ;;
    *) usage 2 ;;
    esac
}

# Sets SCRATCH to a new directory that is removed at exit.
make_scratch() {
    SCRATCH=$(mktemp -d -t sampler-XXXXXX)
    trap 'rm -rf "$SCRATCH"' EXIT
}
