# shellcheck shell=bash
# shellcheck disable=SC2154 # the lists of packages are in setup.sh
# The parts of ./dev test, which sources this file.

# The longest come first, so that the cores finish together.
test_parts=(pytest-asan pytest pytest-tsan check-asan check-tsan emulated bindings-asan packaging bindings-tsan
    fuzz-asan check browser s3)

folder_of() {
    case $1 in
    *-asan) echo build/asan ;;
    *-tsan) echo build/tsan ;;
    *) echo build ;;
    esac
}

prepare_part() {
    local checked=(-DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O1)
    case $1 in
    *-asan) build_with_tests build/asan "${checked[@]}" -DHEADRACE_SANITIZE=address,undefined ;;
    *-tsan) build_with_tests build/tsan "${checked[@]}" -DHEADRACE_SANITIZE=thread ;;
    emulated) [[ $(uname -m) != x86_64 ]] || need_packages "${emulation_packages[@]}" ;;
    *) build_with_tests build ;;
    esac
    install_tools_of "$1"
}

install_tools_of() {
    [[ $1 != s3 ]] || s3_server >/dev/null
    [[ $1 != packaging ]] || python_env wheel >/dev/null
    [[ $1 != browser ]] || { need_packages "${browser_packages[@]}" && python_env browser >/dev/null; }
}

# The sanitizers of older compilers crash at random where the kernel spreads addresses widely, and where they
# guess at the layout of a plug-in's thread-local storage.
at_fixed_addresses() {
    local -x LSAN_OPTIONS=intercept_tls_get_addr=0
    if setarch -R true 2>/dev/null; then setarch -R "$@"; else "$@"; fi
}

# run_pytest [ARGUMENTS]: in the build that HEADRACE_BUILD names
run_pytest() {
    at_fixed_addresses "$(python_env tools)/bin/pytest" -q -rs tests --ignore tests/conformance \
        --ignore tests/packaging --ignore tests/insight/pages --ignore tests/s3 --ignore tests/fuzz "$@"
}

# run_preloaded SANITIZER [ARGUMENTS]: Python can load the package only with that runtime in place. Python
# frees little as it exits, and the runtime must find the C++ library that NumPy throws through.
run_preloaded() {
    local runtime
    runtime=$(cc "-print-file-name=lib$1.so")
    shift
    at_fixed_addresses env LD_PRELOAD="$runtime libstdc++.so.6" ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc \
        OPENBLAS_NUM_THREADS=1 "$(python_env tools)/bin/pytest" -q -rs --capture=sys tests/bindings \
        tests/ops tests/engine/graph tests/transforms/tensor/test_features.py \
        tests/dataset/sources/test_citation_graph.py "$@"
}

run_part() {
    local left_out=()
    if [[ $1 == *-tsan ]]; then
        mapfile -t left_out < <(sed -n 's|^tests/|--deselect=&|p' tests/support/left_out_of_tsan.txt)
        # The cases of a test differ in their input, and seldom in what threads share.
        export HEADRACE_ONE_CASE_IN=${HEADRACE_ONE_CASE_IN:-4}
    fi
    HEADRACE_BUILD=$PWD/$(folder_of "$1")
    export HEADRACE_BUILD
    # Each build gets random pipelines of its own.
    [[ $1 != *-asan ]] || export HEADRACE_MODEL_CASES=${HEADRACE_MODEL_CASES:-140:180}
    [[ $1 != *-tsan ]] || export HEADRACE_MODEL_CASES=${HEADRACE_MODEL_CASES:-180:205}
    case $1 in
    check | check-*) at_fixed_addresses "$HEADRACE_BUILD/headrace_tests" "${left_out[@]}" ;;
    pytest) run_pytest ;;
    pytest-*) run_pytest --ignore tests/bindings --ignore tests/docs "${left_out[@]}" ;;
    bindings-*) run_preloaded "${1#bindings-}" "${left_out[@]}" ;;
    fuzz-asan) at_fixed_addresses "$(python_env tools)/bin/pytest" -q tests/fuzz ;;
    browser) "$(python_env browser)/bin/pytest" -q -rs tests/insight/pages ;;
    packaging) HEADRACE_WHEEL_TOOLS=$(python_env wheel) "$(python_env tools)/bin/pytest" -q -rs tests/packaging ;;
    s3) HEADRACE_WEED=$(s3_server) "$(python_env tools)/bin/pytest" -q -rs tests/s3 ;;
    emulated) [[ $(uname -m) != x86_64 ]] || scripts/test_emulated.sh "$(python_env tools)" ;;
    esac
}

# Shows a part's output in one piece, when it ends.
report_part() {
    local log=build/logs/$1.log status=0
    run_part "$1" >"$log" 2>&1 || status=1
    printf '== %s, %d s\n%s\n' "$1" "$SECONDS" "$(<"$log")"
    ((status == 0)) || echo "$1" >>build/logs/failed
    return $status
}

# Runs one part more than there are cores, since each often waits for a disk or a server.
run_side_by_side() {
    mkdir -p build/logs
    : >build/logs/failed
    printf '%s\n' "$@" | xargs -P "$(($(nproc) + 1))" -n 1 ./dev test-part && return
    echo "== failed: $(xargs <build/logs/failed)" >&2
    return 1
}

install_test_tools() {
    local part
    need_packages python3 python3-venv
    python_env tools >/dev/null
    for part in "${test_parts[@]}"; do install_tools_of "$part"; done
}

# run_tests [PARTS]
run_tests() {
    (($#)) || set -- "${test_parts[@]}"
    local part
    for part in "$@"; do
        [[ " ${test_parts[*]} " == *" $part "* ]] && continue
        echo "There is no part \"$part\". The parts are: ${test_parts[*]}" >&2
        return 2
    done
    python_env tools >/dev/null
    for part in "$@"; do prepare_part "$part"; done
    run_side_by_side "$@"
}
