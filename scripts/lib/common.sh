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

# Prints the project's files that match the given patterns, committed or not, each ending in NUL.
project_files() {
    local file
    git -c safe.directory="$PWD" ls-files -z --cached --others --exclude-standard -- "$@" |
        while IFS= read -rd '' file; do
            [[ ! -e $file ]] || printf '%s\0' "$file"
        done
}

# Copies what a clone would hold into a new directory.
copy_checkout() {
    mkdir -p "$1"
    project_files . | tar --null -T - -c | tar -x -C "$1"
}
