# shellcheck shell=bash
# shellcheck disable=SC2154 # the lists of packages are in setup.sh
# ./dev fuzz, which sources this file.

# fuzz_one SECONDS NAME
fuzz_one() {
    local target=build/fuzz/fuzz_$2 status=0
    at_fixed_addresses "$target" "$target.corpus" -artifact_prefix="$target." -max_total_time="$1" \
        -max_len=16384 -timeout=20 -entropic_scale_per_exec_time=1 2>"$target.log" || status=1
    echo "$2: $(tail -n 1 "$target.log")"
    ((status == 0)) || echo "$2 found a fault: see $target.log" >&2
    return $status
}

# run_fuzzers [SECONDS [NAMES]]: one target on each core, so that each gets all of its time
run_fuzzers() {
    local seconds=${1:-600} names=("${@:2}")
    ((${#names[@]})) || mapfile -t names < <(basename -s .c tests/fuzz/fuzz_*.c | sed 's/^fuzz_//')
    need_packages "${build_packages[@]}" clang libclang-rt-dev
    build_in build/fuzz -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O1 \
        -DHEADRACE_TESTS=OFF -DHEADRACE_FUZZ=ON -DHEADRACE_SANITIZE=address,undefined,fuzzer-no-link
    HEADRACE_BUILD=$PWD/build/fuzz at_fixed_addresses "$(python_env tools)/bin/python" tests/support/fuzzing.py \
        "${names[@]}"
    printf '%s\n' "${names[@]}" | xargs -P "$(nproc)" -n 1 ./dev fuzz-one "$seconds"
}
