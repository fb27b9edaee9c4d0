# shellcheck shell=bash
# shellcheck disable=SC2154 # the variables are in scripts/gpu.sh
# The executor's CUDA backend.

# PyTorch's packages bring cuDNN and cuBLASLt. They come first, so that both sides use the same ones.
find_nvidia_libraries() {
    local folders
    folders=$("$gpu_python" -c 'import glob, sysconfig; print(":".join(glob.glob(sysconfig.get_path("purelib") + "/nvidia/*/lib")))')
    export LD_LIBRARY_PATH=${folders:+$folders:}${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}/usr/local/cuda/lib64
}

# sanitize_kernels TOOL WHICH_TESTS: our own kernels, without NVIDIA's libraries
sanitize_kernels() {
    compute-sanitizer --tool "$1" --error-exitcode 9 "$gpu_python" -m pytest -q --tb=short tests/ops/cuda -k "portable and ($2)"
}

training_gpu_test() {
    local status=0
    find_nvidia_libraries
    gpu_pytest tests/ops/cuda tests/train/test_cuda_training.py "$@" || status=1
    (($# == 0)) || return $status
    sanitize_kernels memcheck "not eagerly" || status=1
    sanitize_kernels racecheck "fused_forms or packs or long_sums or nms" || status=1
    return $status
}

training_gpu_bench() {
    find_nvidia_libraries
    "$gpu_python" -m bench.gpu_training --json "$gpu_results/training.json" "$@"
}
