# shellcheck shell=bash
# shellcheck disable=SC2154 # the variables are in scripts/gpu.sh
# The device queue and GPU decoding.

loader_gpu_test() {
    gpu_pytest tests/engine/pipeline/device tests/conformance/torch/test_gpu_loader.py "$@"
}

loader_gpu_bench() {
    "$gpu_python" -m bench.gpu_loader --json "$gpu_results/loader.json" "$@"
}
