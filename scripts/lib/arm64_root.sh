# shellcheck shell=bash disable=SC2034
# Unpacks Debian's arm64 packages under the user's cache, without changing this machine's apt: the
# root that cross builds link against, and the disk and the kernels of the emulated machine.
ARM64_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/sampler/arm64
ARM64_ROOT=$ARM64_CACHE/root
ARM64_CC=aarch64-linux-gnu-gcc
ARM64_MODULES=(virtio_pci virtio_blk virtio_console crc32c_generic ext4 9pnet_virtio 9p)

# This machine's own release has the glibc that its cross compiler builds for.
arm64_suite() {
    # shellcheck source=/dev/null
    (source /etc/os-release && [[ $ID == debian ]] && echo "$VERSION_CODENAME") || echo trixie
}

# arm64_apt SUITE COMMAND ARGUMENT...
arm64_apt() {
    local state=$ARM64_CACHE/apt/$1
    "$2" -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Acquire::Retries=3 \
        -o Acquire::Languages=none -o APT::Install-Recommends=false -o APT::Sandbox::User=root \
        -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state" \
        -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts="$state/none" \
        "${@:3}"
}

arm64_update() {
    local state=$ARM64_CACHE/apt/$1 mirror keys=/usr/share/keyrings/debian-archive-keyring.gpg
    mirror=$(debian_mirror)
    mkdir -p "$state"/{lists,archives}/partial "$state/none"
    touch "$state/status"
    echo "deb [signed-by=$keys] $mirror $1 main" >"$state/sources.list"
    arm64_apt "$1" apt-get update --error-on=any
}

# A link that starts at / would lead a cross build to this machine's own files.
make_links_relative() {
    local link
    find "$1" -type l -lname '/*' -print0 | while IFS= read -rd '' link; do
        ln -sfnr "$1$(readlink "$link")" "$link"
    done
}

# What the packages' own scripts would have done.
configure_arm64_root() {
    local root=$ARM64_ROOT
    make_links_relative "$root"
    ln -s mawk "$root/usr/bin/awk"
    ln -s gcc "$root/usr/bin/cc"
    ln -s g++ "$root/usr/bin/c++"
    ln -s which.debianutils "$root/usr/bin/which"
    cp "$root/usr/share/base-passwd/passwd.master" "$root/etc/passwd"
    cp "$root/usr/share/base-passwd/group.master" "$root/etc/group"
    echo '127.0.0.1 localhost arm64' >"$root/etc/hosts"
    "$PYTHON" -m compileall -qq -j0 -s "$root" -p / "$root"/usr/lib/python3*/ || true
    sed -E "s,/usr/(lib|include)/aarch64-linux-musl,$root&,g" \
        "$root/usr/lib/aarch64-linux-musl/musl-gcc.specs" >"$ARM64_CACHE/musl.specs"
}

make_arm64_root() {
    local suite archive archives directory
    suite=$(arm64_suite)
    archives=$ARM64_CACHE/apt/$suite/archives
    echo "Fetching Debian's arm64 packages into $ARM64_CACHE"
    arm64_update "$suite"
    rm -rf "$ARM64_ROOT" "$archives"/*.deb "$ARM64_CACHE/disk"
    arm64_apt "$suite" apt-get install --download-only "${ARM64_GUEST_PACKAGES[@]}"
    for directory in bin sbin lib; do
        mkdir -p "$ARM64_ROOT/usr/$directory"
        ln -s "usr/$directory" "$ARM64_ROOT/$directory"
    done
    # shellcheck disable=SC2016
    find "$archives" -name '*.deb' -print0 | xargs -0 -n1 -P "$(nproc)" bash -o pipefail -c \
        'dpkg-deb --fsys-tarfile "$1" | tar -xi -C "$0" --keep-directory-symlink \
            --exclude=./usr/share/{doc,info,locale,man}' "$ARM64_ROOT"
    # For scripts/package: which package has each library.
    find "$archives" -name 'lib*.deb' -o -name 'zlib*.deb' | while read -r archive; do
        dpkg-deb --info "$archive" shlibs 2>/dev/null || true
    done >"$ARM64_CACHE/shlibs"
    rm "$archives"/*.deb
    configure_arm64_root
}

# once NAME KEY COMMAND...: runs the command unless it has succeeded with this key before.
once() {
    local stamp=$ARM64_CACHE/$1.done
    mkdir -p "$ARM64_CACHE"
    (
        flock 9
        [[ ! -e $stamp || $(<"$stamp") != "$2" ]] || exit 0
        rm -f "$stamp"
        "${@:3}" >&2 </dev/null
        echo "$2" >"$stamp"
    ) 9>"$ARM64_CACHE/lock"
}

require_arm64_root() {
    require_packages "${ARM64_CROSS_PACKAGES[@]}"
    once root "${ARM64_GUEST_PACKAGES[*]}" make_arm64_root
}

make_arm64_disk() {
    rm -f "$ARM64_CACHE/disk"
    PATH=$PATH:/usr/sbin mke2fs -q -t ext4 -O ^has_journal -d "$ARM64_ROOT" "$ARM64_CACHE/disk" 8G \
        >/dev/null
}

# make_arm64_kernel SUITE FLAVOUR: leaves `image`, and the modules that reach the disk, in order.
make_arm64_kernel() {
    local folder=$ARM64_CACHE/kernel-$2 package release module count=10 PATH=$PATH:/usr/sbin
    echo "Fetching Debian's $2 kernel"
    arm64_update "$1"
    package=$(arm64_apt "$1" apt-cache show "linux-image-$2" |
        grep -Po '^Depends:.*?\Klinux-image-\S+' | sed -n 1p)
    release=${package#linux-image-}
    rm -rf "$folder"
    mkdir -p "$folder"/{modules,unpacked/usr/lib}
    ln -s usr/lib "$folder/unpacked/lib"
    (cd "$folder/unpacked" && arm64_apt "$1" apt-get download "$package")
    dpkg-deb --fsys-tarfile "$folder"/unpacked/*.deb |
        tar -xi -C "$folder/unpacked" --keep-directory-symlink --exclude={sound,gpu,media,ethernet}
    cp "$folder/unpacked/boot/vmlinuz-$release" "$folder/image"
    depmod -b "$folder/unpacked" "$release"
    for module in $(modprobe -C /dev/null -d "$folder/unpacked" -S "$release" --show-depends -a \
        "${ARM64_MODULES[@]}" | awk '$1 == "insmod" && !seen[$2]++ { print $2 }'); do
        xz -dcf "$module" >"$folder/modules/$count.ko"
        count=$((count + 1))
    done
    rm -rf "$folder/unpacked"
}

# require_arm64_machine SUITE FLAVOUR
require_arm64_machine() {
    require_packages "${ARM64_CROSS_PACKAGES[@]}" "${ARM64_EMULATOR_PACKAGES[@]}"
    require_arm64_root
    once disk "${ARM64_GUEST_PACKAGES[*]}" make_arm64_disk
    once "kernel-$2" "${ARM64_MODULES[*]}" make_arm64_kernel "$@"
}

# Cross-builds into $BUILD/aarch64, as `make CC=aarch64-linux-gnu-gcc` does.
build_arm64() {
    BUILD=$BUILD/aarch64 build CC=$ARM64_CC MUSL_CC="$ARM64_CC -specs $ARM64_CACHE/musl.specs" "$@"
}
