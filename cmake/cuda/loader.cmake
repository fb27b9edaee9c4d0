# The loader's plug-in. It needs only a driver to run.
headrace_cuda_plugin(headrace_cuda SOURCES src/engine/pipeline/cuda/kernels.cu src/engine/pipeline/cuda/queue.cu)

if(TARGET headrace_cuda_simulated)
  set(hints ${PROJECT_SOURCE_DIR}/tests/support/simulated_cuda_hints.cuh)
  target_compile_options(headrace_cuda_simulated PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-include ${hints}>")
endif()
