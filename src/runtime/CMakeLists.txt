# libheadrace_runtime: running ONNX models, without the data formats, the trainer or BLAS. It is a project of its
# own, so that building it needs only Jansson, protobuf-c and xxHash.
cmake_minimum_required(VERSION 3.20)
get_filename_component(root ${CMAKE_CURRENT_SOURCE_DIR}/../.. ABSOLUTE)
file(STRINGS ${root}/CMakeLists.txt declaration REGEX "^project")
string(REGEX MATCH "[0-9]+[.][0-9]+[.][0-9]+" version "${declaration}")
project(headrace_runtime VERSION ${version} LANGUAGES C)

include(${root}/cmake/options.cmake)
include(${root}/cmake/modules.cmake)
include(GNUInstallDirs)
add_compile_options(-ffunction-sections -fdata-sections -fno-trapping-math)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(protobuf REQUIRED IMPORTED_TARGET libprotobuf-c)
pkg_check_modules(xxhash REQUIRED libxxhash) # for its header, which holds all of it
set(schemas ${root}/src/schemas/onnx.proto)
include(${root}/cmake/schemas.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/src/ops/*.c ${root}/src/engine/graph/*.c *.c)
list(FILTER sources EXCLUDE REGEX "/src/(ops/cpu/blas[.]c|engine/graph/(formats|net/export)/)")
list(FILTER sources EXCLUDE REGEX "/CMakeFiles/")
foreach(name external_data onnx_read safetensors)
  list(APPEND sources ${root}/src/engine/graph/formats/${name}.c)
endforeach()
foreach(name arena base buffer cast cpu digest error failure_watch half json json_allocator library limits nearest pages parallel params params_describe path plugin protobuf quantity random tensor url
             group/group group/link remote/process)
  list(APPEND sources ${root}/src/core/${name}.c)
endforeach()
headrace_select_sources(sources)

# The linker drops whatever the exported functions do not reach.
add_library(headrace_runtime SHARED ${sources} ${module_objects})
set_target_properties(headrace_runtime PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${PROJECT_SOURCE_DIR}/exports.map)
target_compile_definitions(headrace_runtime PRIVATE HR_RUNTIME_ONLY)
target_include_directories(headrace_runtime PUBLIC ${root}/include PRIVATE ${root}/src ${xxhash_INCLUDE_DIRS})
target_link_libraries(headrace_runtime PRIVATE PkgConfig::jansson PkgConfig::protobuf Threads::Threads m ${CMAKE_DL_LIBS})
target_link_options(headrace_runtime PRIVATE -s LINKER:--gc-sections,--no-undefined,--version-script=${PROJECT_SOURCE_DIR}/exports.map)

add_executable(run_model ${root}/examples/run_model.c)
target_link_libraries(run_model PRIVATE headrace_runtime)

install(TARGETS headrace_runtime)
install(DIRECTORY ${root}/include/headrace TYPE INCLUDE)
