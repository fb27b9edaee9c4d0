# shellcheck shell=bash
# shellcheck disable=SC2154 # the cache is in setup.sh
# The runtime-only library, for ./dev, which sources this file.

# Prints a folder with Debian's Arm builds of the libraries that it needs. The system's packages stay as they are.
arm_libraries() {
    local folder=$cache/arm64 package
    local for_arm=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State::Lists=$folder/lists"
        -o "Dir::Cache=$folder/lists" -o APT::Sandbox::User="$(id -un)")
    if [[ ! -f $folder/whole ]]; then
        mkdir -p "$folder/lists/partial"
        apt-get "${for_arm[@]}" update >&2 || return
        (cd "$folder" && apt-get "${for_arm[@]}" download libjansson{4,-dev} libprotobuf-c{1,-dev} libxxhash-dev) >&2 || return
        for package in "$folder"/*.deb; do dpkg -x "$package" "$folder"; done
        touch "$folder/whole"
    fi
    echo "$folder"
}

# build_runtime [arm64]
build_runtime() {
    local folder=build/runtime options=() root
    need_packages gcc libc6-dev cmake ninja-build pkg-config libjansson-dev libprotobuf-c-dev protobuf-c-compiler \
        libxxhash-dev
    if [[ ${1:-} == arm64 ]]; then
        need_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross
        root=$(arm_libraries)
        folder=build/runtime-arm64
        options=(-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc)
        local -x PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$root/usr/lib/aarch64-linux-gnu/pkgconfig
    elif (($#)); then
        echo "usage: ./dev runtime [arm64]" >&2
        return 2
    fi
    cmake -S src/runtime -B "$folder" -G Ninja --log-level=WARNING "${options[@]}" >/dev/null
    cmake --build "$folder"
    du -Lb "$folder/libheadrace_runtime.so"
}
