# Plug-ins that are written in CUDA. Each cmake/cuda/*.cmake declares one with headrace_cuda_plugin().

find_program(HEADRACE_NVCC nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
if(HEADRACE_NVCC AND NOT SKBUILD)
  set(has_nvcc ON)
endif()
option(HEADRACE_CUDA "Build the CUDA plug-ins; needs nvcc" ${has_nvcc})

if(HEADRACE_CUDA AND NOT HEADRACE_SANITIZE)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "Each gives machine code, and PTX for later GPUs")
  endif()
  if(NOT CMAKE_CUDA_COMPILER AND HEADRACE_NVCC)
    set(CMAKE_CUDA_COMPILER ${HEADRACE_NVCC})
  endif()
  enable_language(CUDA)
  set(builds_for_gpu ON)
endif()

if(HEADRACE_TESTS AND CMAKE_CXX_COMPILER)
  enable_language(CXX)
  include(tests/support/simulated_cuda/simulated_cuda.cmake)
endif()

# --fmad=false is nvcc's -ffp-contract=off. Kernels that want a fused multiply-add call fmaf().
set(nvcc_options -std=c++17 --fmad=false --extended-lambda -lineinfo
                 -Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers,-ffp-contract=off)
if(HEADRACE_WERROR)
  list(APPEND nvcc_options -Werror=all-warnings)
endif()

# Builds libNAME.so with the static CUDA runtime, and for the tests simulated_cuda/libNAME.so.
#   SOURCES        .cu and .c files of both builds. core/error.c and core/cuda/device.cu are added.
#   GPU_SOURCES    Files that the simulator cannot take, such as those that call cuDNN.
#   GPU_LIBRARIES  What those link.
function(headrace_cuda_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 plugin "" "" "SOURCES;GPU_SOURCES;GPU_LIBRARIES")
  list(APPEND plugin_SOURCES src/core/error.c src/core/cuda/device.cu)
  if(builds_for_gpu)
    add_library(${name} MODULE ${plugin_SOURCES} ${plugin_GPU_SOURCES})
    get_target_property(c_options ${name} COMPILE_OPTIONS)
    set_target_properties(${name} PROPERTIES CUDA_RUNTIME_LIBRARY Static CUDA_VISIBILITY_PRESET hidden
      COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:C>:${c_options}>;$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_options}>")
    target_include_directories(${name} PRIVATE include src)
    target_link_libraries(${name} PRIVATE ${plugin_GPU_LIBRARIES})
    target_link_options(${name} PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)
    set_property(GLOBAL APPEND PROPERTY headrace_cuda_plugins ${name})
  endif()
  if(TARGET simulated_cuda)
    headrace_simulated_plugin(${name} ${plugin_SOURCES})
  endif()
endfunction()

file(GLOB cuda_plugin_files CONFIGURE_DEPENDS cmake/cuda/*.cmake)
foreach(plugin_file ${cuda_plugin_files})
  include(${plugin_file})
endforeach()

get_property(cuda_plugins GLOBAL PROPERTY headrace_cuda_plugins)
if(cuda_plugins AND NOT SKBUILD)
  include(GNUInstallDirs)
  install(TARGETS ${cuda_plugins} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
