# shellcheck shell=bash
# ./dev gpu-bundle, gpu-test and gpu-bench, which sources this file.
#
# Each scripts/gpu/NAME.sh is a section with the functions NAME_gpu_test and NAME_gpu_bench. They need only the
# checkout and the bundle, and may use $gpu_bundle, $gpu_python, $gpu_results and gpu_pytest.

gpu_bundle=$PWD/build/gpu-bundle
gpu_results=${HEADRACE_GPU_RESULTS:-$PWD/build/gpu-results}

# It is laid out as a build folder, with the wheel's libraries, the plug-ins and some test data.
make_gpu_bundle() {
    local wheel_file
    wheel_file=$(wheel) || return
    "$(python_env wheel)/bin/python" scripts/build_gpu_bundle.py build "$wheel_file" "$gpu_bundle"
}

# A machine for GPUs usually has a PyTorch that fits its driver.
choose_gpu_python() {
    if python3 -c 'import PIL, pytest, torch, torchvision' 2>/dev/null; then
        command -v python3
    else
        echo "$(python_env torch)/bin/python"
    fi
}

# Most of a test's time goes to starting CUDA, so several run at a time where pytest can do that.
gpu_pytest() {
    local side_by_side=()
    if "$gpu_python" -c 'import xdist' 2>/dev/null; then side_by_side=(-n 6); fi
    "$gpu_python" -m pytest -q -rs --tb=short "${side_by_side[@]}" "$@"
}

# run_gpu_sections test|bench [--prebuilt] [SECTIONS] [-- ARGUMENTS FOR THE SECTIONS]
run_gpu_sections() {
    local job=$1 is_prebuilt=false sections=() failed=() section
    shift
    while (($#)) && [[ $1 != -- ]]; do
        if [[ $1 == --prebuilt ]]; then is_prebuilt=true; else sections+=("$1"); fi
        shift
    done
    shift || true
    ((${#sections[@]})) || mapfile -t sections < <(basename -s .sh scripts/gpu/*.sh)
    for section in "${sections[@]}"; do
        [[ -f scripts/gpu/$section.sh ]] && continue
        echo "There is no section \"$section\". The sections are: $(basename -s .sh scripts/gpu/*.sh | xargs)" >&2
        return 2
    done
    if ! command -v nvidia-smi >/dev/null || ! nvidia-smi --query-gpu=name,driver_version --format=csv,noheader; then
        echo "There is no GPU here. ./dev gpu-bundle prepares a run on another machine." >&2
        return 1
    fi
    $is_prebuilt || make_gpu_bundle
    if [[ ! -e $gpu_bundle/headrace ]]; then
        echo "$gpu_bundle is missing; make it with ./dev gpu-bundle" >&2
        return 1
    fi
    gpu_python=$(choose_gpu_python)
    mkdir -p "$gpu_results"
    export HEADRACE_BUILD=$gpu_bundle HEADRACE_TEST_DATA=$gpu_bundle/data HEADRACE_TEST_REAL_GPU=1
    export PYTHONPATH=$gpu_bundle/python${PYTHONPATH:+:$PYTHONPATH} PYTHONUNBUFFERED=1 PATH=$PATH:/usr/local/cuda/bin
    for section in "${sections[@]}"; do
        echo "== $section"
        # shellcheck source=/dev/null
        source "scripts/gpu/$section.sh"
        "${section}_gpu_$job" "$@" 2>&1 | tee "$gpu_results/$section-$job.log" || failed+=("$section")
    done
    ((${#failed[@]} == 0)) && return
    echo "== failed: ${failed[*]}" >&2
    return 1
}
