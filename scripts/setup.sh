# shellcheck shell=bash
# shellcheck disable=SC2034 # the lists are used by ./dev, which sources this file
# Installing what ./dev needs: Debian packages, and Python environments outside the checkout.

build_packages=(gcc g++ libc6-dev cmake ninja-build pkg-config libicu-dev libjansson-dev libjpeg-dev
    liblmdb-dev libmsgpack-dev libopenblas-dev libpng-dev libsentencepiece-dev libsndfile1-dev
    libdeflate-dev libexpat1-dev libgif-dev libsqlite3-dev libwebp-dev libxxhash-dev libzstd-dev zlib1g-dev
    libcurl4-openssl-dev libprotobuf-c-dev protobuf-c-compiler libzip-dev
    libcivetweb-dev libjs-chart.js libopenmpi-dev openmpi-bin)
test_packages=(check binutils curl dataset-fashion-mnist fish groff-base openssl python3 python3-dev python3-venv zsh)
browser_packages=(chromium chromium-driver)
emulation_packages=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross libsimde-dev qemu-user)
lint_packages=(clang-format clang-tidy git node-typescript shellcheck python3 python3-venv)

cache=${HEADRACE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/headrace}

# in_turn NAME COMMAND...: waits for any other ./dev that is installing the same thing
in_turn() {
    mkdir -p "$cache"
    (flock 9 && "${@:2}" 9>&-) 9>"$cache/$1.lock"
}

is_installed() {
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

# Installs those of the named packages that are missing. Without apt, prints the list and goes on.
need_packages() {
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian. Make sure that you have the equivalents of: $*" >&2
        return
    fi
    local package
    for package in "$@"; do
        is_installed "$package" && continue
        in_turn apt install_packages "$@"
        return
    done
}

install_packages() {
    local package missing=() as_root=()
    for package in "$@"; do is_installed "$package" || missing+=("$package"); done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    if ! "${as_root[@]}" true 2>/dev/null; then
        echo "Headrace needs packages that only root can install. As root, run this, and then try again:" >&2
        echo "apt-get update && apt-get install --no-install-recommends ${missing[*]}" >&2
        return 1
    fi
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2 || return
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        "${missing[@]}" >/dev/null
}

# Prints the folder of an environment that holds requirements/NAME.txt, making it first if need be.
python_env() {
    in_turn "venv-$1" make_python_env "$1"
}

make_python_env() {
    local folder=$cache/venv-$1 requirements=requirements/$1.txt
    if ! cmp -s "$requirements" "$folder/installed.txt"; then
        need_packages python3 python3-venv || return
        echo "Installing $requirements into $folder" >&2
        python3 -m venv "$folder" >&2 || return
        "$folder/bin/pip" install -q -r "$requirements" >&2 || return
        cp "$requirements" "$folder/installed.txt"
    fi
    echo "$folder"
}

# Prints the path of SeaweedFS, an S3 server to test against. Without micromamba to install it, prints nothing.
s3_server() {
    in_turn seaweedfs make_s3_server
}

make_s3_server() {
    local folder=$cache/seaweedfs
    if [[ ! -x $folder/bin/weed ]] && command -v micromamba >/dev/null; then
        echo "Installing SeaweedFS into $folder" >&2
        micromamba create -q -y -p "$folder" -c conda-forge --override-channels seaweedfs >&2 || return
    fi
    [[ ! -x $folder/bin/weed ]] || echo "$folder/bin/weed"
}
