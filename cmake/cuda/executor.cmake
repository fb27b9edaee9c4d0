# The executor's CUDA backend. For a GPU it is built only where cuDNN and cuBLASLt are found.

# Most of nvcc's time for a small file goes to the headers, so a folder's files are compiled as one.
function(join_cuda_files folder out)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src src/${folder}/*.cu)
  list(TRANSFORM files REPLACE ".+" "#include <\\0>\n")
  string(JOIN "" text ${files})
  set(${out} ${PROJECT_BINARY_DIR}/joined/${out}.cu PARENT_SCOPE)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/joined/${out}.cu CONTENT "${text}")
endfunction()

function(declare_executor_plugin)
  if(builds_for_gpu)
    find_library(HEADRACE_CUDNN cudnn HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES})
    find_library(HEADRACE_CUBLASLT cublasLt HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES})
    if(NOT HEADRACE_CUDNN OR NOT HEADRACE_CUBLASLT)
      message(WARNING "Without cuDNN 9 and cuBLASLt, models will not run on a GPU")
      set(builds_for_gpu OFF)
    endif()
  endif()
  join_cuda_files(ops/cuda kernels)
  join_cuda_files(ops/cuda/libraries library_calls)
  headrace_cuda_plugin(headrace_cudnn SOURCES ${kernels} GPU_SOURCES ${library_calls}
                       GPU_LIBRARIES ${HEADRACE_CUDNN} ${HEADRACE_CUBLASLT})
endfunction()

declare_executor_plugin()
