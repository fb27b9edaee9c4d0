# The kernel tests and the decoder for processors that an x86 machine emulates: Arm if cross-compiling, and
# otherwise AVX-512 through SIMDe. scripts/test_emulated.sh builds and runs them.
cmake_minimum_required(VERSION 3.20)
project(headrace_emulated VERSION 0 LANGUAGES C)

get_filename_component(root ${PROJECT_SOURCE_DIR}/../.. ABSOLUTE)
include(${root}/cmake/options.cmake)
include(${root}/cmake/modules.cmake)
include_directories(${root}/include ${root}/src)

# What the programs need, none of which calls another library.
file(GLOB sources CONFIGURE_DEPENDS ${root}/src/transforms/kernels/*.c ${root}/src/transforms/codec/jpeg/*.c)
list(FILTER sources EXCLUDE REGEX "/(turbo|rewrite)\\.c$")
foreach(name arena base buffer cpu error failure_watch file half limits nearest path quantity random tensor url
             value_size)
  list(APPEND sources ${root}/src/core/${name}.c)
endforeach()
foreach(name workspace codec/encoded vision/canvas vision/filter vision/geometry vision/orientation
             vision/pixel_format vision/render vision/upsample)
  list(APPEND sources ${root}/src/transforms/${name}.c)
endforeach()
include(convolutions.cmake)
list(APPEND sources ${operators})

if(CMAKE_CROSSCOMPILING)
  # The other libraries are installed for x86 only, but their headers serve for any 64-bit Linux.
  add_compile_options(-idirafter/usr/include -idirafter/usr/include/x86_64-linux-gnu)
  add_link_options(-static)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(protobuf REQUIRED IMPORTED_TARGET libprotobuf-c)
  include(${root}/cmake/schemas.cmake)
  file(GLOB_RECURSE other_sources CONFIGURE_DEPENDS ${root}/src/*.c)
  list(FILTER other_sources EXCLUDE REGEX "/src/plugins/") # their headers are for x86
  list(REMOVE_ITEM other_sources ${sources})
  headrace_select_sources(other_sources)
  add_library(only_compiled OBJECT ${other_sources})
  target_compile_options(only_compiled PRIVATE -O0)
else()
  set(avx512_flags -isystem ${PROJECT_SOURCE_DIR}/stand_ins/avx512 -Wno-psabi)
  set(vnni_flags ${avx512_flags})
  set_source_files_properties(${root}/src/core/cpu.c ${cpu}/integers/routines/portable.c PROPERTIES COMPILE_OPTIONS
                              "-D__builtin_cpu_supports(feature)=1")
endif()
headrace_select_sources(sources)
add_library(decoder STATIC ${sources})
target_link_libraries(decoder PUBLIC m)

file(GLOB kernel_tests CONFIGURE_DEPENDS ${root}/tests/transforms/kernels/*.c ${root}/tests/ops/kernels/*.c)
add_executable(run_kernel_tests run_kernel_tests.c ${root}/tests/support/helpers.c ${kernel_tests})
target_include_directories(run_kernel_tests PRIVATE stand_ins/check ${root}/tests)
target_compile_definitions(run_kernel_tests PRIVATE PROJECT_ROOT="${root}")
target_compile_options(run_kernel_tests PRIVATE -O1)
target_link_options(run_kernel_tests PRIVATE ${operator_link_options})
target_link_libraries(run_kernel_tests PRIVATE decoder)

add_executable(render_checksums render_checksums.c)
target_link_options(render_checksums PRIVATE ${operator_link_options})
target_link_libraries(render_checksums PRIVATE decoder)
