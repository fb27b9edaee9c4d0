#!/usr/bin/env bash
# usage: test_emulated.sh PYTHON_ENVIRONMENT
# Tests, on x86, the kernels that the machine may be unable to run: AVX-512 through SIMDe, and NEON under QEMU.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
unset HEADRACE_ISA

python=$1/bin/python
out=build/emulated

# build_for INSTRUCTION_SET [CMAKE OPTIONS]
build_for() {
    local folder=$out/$1
    shift
    cmake -S tests/emulated -B "$folder" -G Ninja --log-level=WARNING -DHEADRACE_WERROR=ON "$@" >/dev/null
    cmake --build "$folder"
}

# run_on INSTRUCTION_SET [EMULATOR]
run_on() {
    local name=$1
    shift
    "$@" "$out/$name/run_kernel_tests" "$name"
    "$@" "$out/$name/render_checksums" "${pictures[@]}" >"$out/$name.txt"
    diff "$out/scalar.txt" "$out/$name.txt"
    echo "$name: $(grep -c view "$out/$name.txt") views of ${#pictures[@]} JPEGs match the native scalar code's"
}

"$python" tests/emulated/make_pictures.py "$out/pictures"
pictures=("$out"/pictures/*.jpg)

echo "== AVX-512 through SIMDe, with the address and undefined-behaviour sanitizers"
build_for avx512 -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O1 -DHEADRACE_SANITIZE=address,undefined
HEADRACE_ISA=scalar "$out/avx512/render_checksums" "${pictures[@]}" >"$out/scalar.txt"
if grep -qw avx2 /proc/cpuinfo; then
    run_on avx512
else
    echo "avx512: skipped, because its tables build on those of AVX2, which this processor lacks"
fi

echo "== NEON under QEMU"
build_for neon -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc
echo "neon: all of src/ compiles for Arm without a warning"
run_on neon qemu-aarch64 -cpu cortex-a53 # the first 64-bit Arm, so that a later instruction faults
