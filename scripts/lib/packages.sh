# shellcheck shell=bash disable=SC2034
# The Debian and Ubuntu packages that each script needs, and require_packages to install them.
#   NAME:COMMAND   not needed when COMMAND is on the PATH, however it got there
#   ONE|OTHER      the first that this distribution has

LIBRARY_PACKAGES=(
    libc6-dev libcapstone-dev libdeflate-dev libdw-dev libelf-dev libiberty-dev liblzma-dev
    libncurses-dev libunwind-dev zlib1g-dev
)
BUILD_PACKAGES=(gcc make 'pkgconf|pkg-config:pkg-config' "${LIBRARY_PACKAGES[@]}")
TEST_PACKAGES=(
    "${BUILD_PACKAGES[@]}"
    binutils-gold:ld.gold check g++ musl-tools:musl-gcc python3-pytest python3-pytest-xdist
    curl libc6-dbg libseccomp-dev liburing-dev sqlite3 strace xz-utils
)
# Programs whose hot code is assembly or generated.
SHIPPED_PACKAGES=(
    ffmpeg libgmp-dev libopenblas0-pthread mono-mcs mono-runtime openssl php-cli python3-numpy
)
FULL_TEST_PACKAGES=(
    "${TEST_PACKAGES[@]}"
    clang lld llvm mold 'libclang-rt-dev|clang' golang-go:go rustc:rustc default-jdk-headless:javac
    nodejs:node npm:npm 'chromium|chromium-browser:chromium' 'chromium-driver|chromium-chromedriver:chromedriver'
    'firefox-esr|firefox' python3-selenium
    debuginfod dwz gdb git groff-base heaptrack libc6-i386 libcap2-bin tmux valgrind zstd
    python3-dbg python3-greenlet python3-venv
    'libpython3.11-testsuite|libpython3.12-testsuite|libpython3.13-testsuite'
    libjemalloc2 'libmimalloc2.0|libmimalloc3' 'libtcmalloc-minimal4|libtcmalloc-minimal4t64'
    logrotate nginx redis-server redis-tools wrk
    "${SHIPPED_PACKAGES[@]}"
)
LINT_PACKAGES=(
    "${BUILD_PACKAGES[@]}"
    black check clang-format clang-tidy flake8 git libc6-dev-arm64-cross libseccomp-dev liburing-dev
    nodejs:node npm:npm shellcheck
)
PACKAGING_PACKAGES=("${BUILD_PACKAGES[@]}" binutils dpkg-dev)
BENCH_PACKAGES=(
    "${TEST_PACKAGES[@]}"
    gdb google-perftools heaptrack libgoogle-perftools-dev 'linux-perf|linux-tools-generic:perf' llvm
    python3-dbg redis-server redis-tools time
    "${SHIPPED_PACKAGES[@]}" default-jdk-headless:javac gpg libjpeg-turbo-progs nodejs:node zstd
    'chromium-driver|chromium-chromedriver:chromedriver' python3-selenium
)
ARM64_CROSS_PACKAGES=(
    debian-archive-keyring g++-aarch64-linux-gnu gcc-aarch64-linux-gnu libc6-dev-arm64-cross make
    'pkgconf|pkg-config:pkg-config' python3
)
ARM64_EMULATOR_PACKAGES=(cpio e2fsprogs kmod qemu-system-arm xz-utils)
# These are Debian's for arm64, and are only unpacked: see arm64_root.sh.
ARM64_GUEST_PACKAGES=(
    "${LIBRARY_PACKAGES[@]}"
    base-files base-passwd bash busybox-static coreutils dash debianutils diffutils findutils grep
    gzip hostname libc-bin mawk mount ncurses-base procps sed tar util-linux xz-utils
    check g++ gcc libseccomp-dev liburing-dev make musl-tools pkgconf
    python3 python3-pytest python3-pytest-xdist sqlite3 strace
)

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "This needs root, and there is no sudo. As root, run: $*" >&2
        return 1
    fi
}

is_present() {
    local names=${1%:*} name
    [[ $1 == *:* ]] && command -v "${1#*:}" >/dev/null && return
    for name in ${names//|/ }; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] && return
    done
    return 1
}

available_name() {
    local names=${1%:*} name
    for name in ${names//|/ }; do
        [[ $(LC_ALL=C apt-cache policy "$name") =~ Candidate:\ [0-9] ]] && break
    done
    echo "$name"
}

# Installs those of the given packages that are missing.
require_packages() {
    local entry missing=() names=()
    if ! command -v apt-get >/dev/null; then
        echo "No apt-get here; assuming the equivalents of these are installed: ${*%%[|:]*}" >&2
        return
    fi
    for entry in "$@"; do
        is_present "$entry" || missing+=("$entry")
    done
    ((${#missing[@]})) || return 0

    echo "Installing missing packages: ${missing[*]%%[|:]*}" >&2
    # One unreachable source fails the update, yet may have nothing that we need.
    as_root apt-get -qq update || true
    for entry in "${missing[@]}"; do
        names+=("$(available_name "$entry")")
    done
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
        install --no-install-recommends "${names[@]}" >/dev/null
}

# $DEBIAN_MIRROR, or the mirror from which this machine takes its own release.
debian_mirror() {
    local mirror=${DEBIAN_MIRROR-} ID VERSION_CODENAME
    eval "$(grep -E '^(ID|VERSION_CODENAME)=' /etc/os-release)"
    # shellcheck disable=SC2016
    [[ $mirror || $ID != debian ]] || mirror=$(apt-get indextargets --no-release-info \
        --format '$(REPO_URI)' "Release: $VERSION_CODENAME" | sed -n 1p)
    [[ $mirror ]] || fail "this machine's apt names no mirror of Debian; set DEBIAN_MIRROR"
    echo "$mirror"
}
