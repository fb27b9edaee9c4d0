#!/usr/bin/env bash
# usage: lint.sh PYTHON_ENVIRONMENT [--fix] [FILES]
# Checks the given files, or all that git does not ignore. --fix only rewrites their format.
set -euo pipefail

tools=$1/bin
shift
fix=false
if [[ ${1:-} == --fix ]]; then
    fix=true
    shift
fi

machine=$(uname -m)
c_files=() compiled=() unbuilt=() neon_files=() python_files=() typed=() behind_stubs=() shell_files=() page_files=()
while IFS= read -r file; do
    [[ -f $file ]] || continue
    case $file in
    *.c | *.cc | *.h | *.cu | *.cuh) c_files+=("$file") ;;&
    *.py | *.pyi) python_files+=("$file") ;;&
    *.sh | dev | .ci/run) shell_files+=("$file") ;;
    *.js | *.ts) page_files+=("$file") ;;
    tests/*.py) ;;
    *.pyi) typed+=("$file") ;;
    *.py) if [[ -f ${file}i ]]; then behind_stubs+=("$file"); else typed+=("$file"); fi ;;
    tests/packaging/*.c | tests/packaging/*.cc | src/runtime/*.c) unbuilt+=("$file") ;;
    *_avx2.c | *_avx512.c) [[ $machine != x86_64 ]] || compiled+=("$file") ;;
    *_neon.c) neon_files+=("$file") ;;
    *.c | *.cc) compiled+=("$file") ;;
    esac
done < <(git ls-files --cached --others --exclude-standard -- "$@")

if $fix; then
    ((${#c_files[@]} == 0)) || clang-format -i "${c_files[@]}"
    ((${#python_files[@]} == 0)) || "$tools/ruff" format -q "${python_files[@]}"
    exit
fi

# The analyzer spends nine tenths of the time, mostly on further turns of loops that it has seen. This
# budget of states a function, a seventh of the default, reaches nearly every block that the default does.
tidy=(clang-tidy --quiet)
for argument in -Xclang -analyzer-config -Xclang max-nodes=32000; do tidy+=("--extra-arg=$argument"); done

# The files that differ from the commit in HEADRACE_ANALYZED. Without that commit, all of them.
new_files() {
    if git cat-file -e "${HEADRACE_ANALYZED:-}^{commit}" 2>/dev/null; then
        git diff --name-only "$HEADRACE_ANALYZED"
        git ls-files --others --exclude-standard
    else
        printf '%s\n' "${compiled[@]}"
    fi
}

# tidy_each [OPTIONS] <FILES
tidy_each() {
    xargs --no-run-if-empty -P "$(nproc)" -n 4 "${tidy[@]}" -p build/lint "$@"
}

check_with_quick_tools() {
    ((${#c_files[@]} == 0)) || clang-format --dry-run --Werror "${c_files[@]}"
    ((${#shell_files[@]} == 0)) || shellcheck -x "${shell_files[@]}"
    ((${#page_files[@]} == 0)) || tsc -p src/insight/pages
    ((${#typed[@]} == 0)) || "$tools/mypy" "${typed[@]}"
    # Given with the others, such a file would hide its stub from them.
    for file in "${behind_stubs[@]}"; do "$tools/mypy" --follow-imports=silent "$file"; done
    if ((${#python_files[@]})); then
        "$tools/ruff" format -q --diff "${python_files[@]}"
        "$tools/ruff" check -q "${python_files[@]}"
    fi
}

check_with_clang_tidy() {
    ((${#unbuilt[@]} == 0)) || "${tidy[@]}" "${unbuilt[@]}" -- -D_GNU_SOURCE -Iinclude -Isrc
    if [[ $machine == aarch64 ]]; then
        compiled+=("${neon_files[@]}")
    elif ((${#neon_files[@]})) && [[ -f /usr/aarch64-linux-gnu/include/stdio.h ]]; then
        "${tidy[@]}" "${neon_files[@]}" -- --target=aarch64-linux-gnu -std=c11 -D_GNU_SOURCE -Iinclude -Isrc
    elif ((${#neon_files[@]})); then
        echo "lint: without libc6-dev-arm64-cross, only the format of the NEON files is checked"
    fi
    if ((${#compiled[@]})); then
        cmake -S . -B build/lint -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Debug -DHEADRACE_TESTS=ON >/dev/null
        printf '%s\n' "${compiled[@]}" | sort >build/lint/files
        new_files | sort -u >build/lint/new-files
        comm -12 build/lint/files build/lint/new-files | tidy_each
        comm -23 build/lint/files build/lint/new-files | tidy_each '--checks=-clang-analyzer-*'
    fi
}

check_with_quick_tools &
quick=$!
trap wait EXIT
check_with_clang_tidy 2>&1 | sed '/warnings\? generated/d'
wait $quick
echo "lint: clean"
