cmake_minimum_required(VERSION 3.20)
project(headrace VERSION 0.1.0 LANGUAGES C DESCRIPTION "A data pipeline engine for machine learning")

option(HEADRACE_EXAMPLES "Build the examples and the benchmark programs" OFF)
option(HEADRACE_PYTHON "Build the Python package, if Python's headers are found" OFF)
option(HEADRACE_TESTS "Build all of those and the tests" OFF)
option(HEADRACE_FUZZ "Build the libFuzzer targets; needs clang" OFF)
option(HEADRACE_WERROR "Treat warnings as errors" OFF)
set(HEADRACE_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")

include(cmake/options.cmake)
include(cmake/modules.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(jpeg REQUIRED IMPORTED_TARGET libjpeg)
pkg_check_modules(lmdb REQUIRED IMPORTED_TARGET lmdb)
pkg_check_modules(msgpack REQUIRED IMPORTED_TARGET msgpack)
pkg_check_modules(png REQUIRED IMPORTED_TARGET libpng)
pkg_check_modules(protobuf REQUIRED IMPORTED_TARGET libprotobuf-c)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(openblas REQUIRED openblas) # for its header: the library is loaded on first use
pkg_check_modules(sndfile REQUIRED sndfile)   # likewise
pkg_check_modules(icu REQUIRED icu-i18n)      # likewise
pkg_check_modules(webp REQUIRED libwebpdemux) # likewise, as is giflib, which pkg-config may not know
pkg_check_modules(expat REQUIRED expat)       # likewise
pkg_check_modules(zip REQUIRED libzip)        # likewise
pkg_check_modules(curl REQUIRED libcurl>=7.87) # likewise
pkg_check_modules(xxhash REQUIRED libxxhash)  # for its header, which holds all of it

set(linked_packages deflate jansson jpeg lmdb msgpack png protobuf sqlite zlib zstd)
list(TRANSFORM linked_packages PREPEND PkgConfig:: OUTPUT_VARIABLE dependencies)
list(APPEND dependencies Threads::Threads m ${CMAKE_DL_LIBS})

include(cmake/schemas.cmake)

# Each folder, then the folders whose headers it may include.
headrace_module(core)
headrace_module(mindrecord core)
headrace_module(transforms core)
headrace_module(dataset core mindrecord transforms)
headrace_module(ops core)
headrace_module(engine/pipeline core dataset transforms)
headrace_module(engine/graph core ops)
headrace_module(train core dataset transforms ops engine/pipeline engine/graph)
headrace_module(catalog core dataset transforms ops engine/pipeline engine/graph train)

# Otherwise a loop that chooses between two results is not vectorised. No result changes.
target_compile_options(hr_ops PRIVATE -fno-trapping-math)

# Loading two numbers as one vector just after they were stored apart stalls, and the engine does little else.
target_compile_options(hr_engine_pipeline PRIVATE -fno-tree-slp-vectorize)

add_library(headrace SHARED ${module_objects})
add_library(headrace_static STATIC ${module_objects})
set_target_properties(headrace PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
set_target_properties(headrace_static PROPERTIES OUTPUT_NAME headrace)
foreach(library headrace headrace_static)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE "$<BUILD_INTERFACE:${dependencies}>")
endforeach()

include(cmake/sentencepiece.cmake)
include(cmake/cuda.cmake)
include(cmake/mpi.cmake)

# The command is linked twice: on its own for build/headrace, and to the shared library for installing.
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_library(hr_cli OBJECT ${cli_sources})
target_include_directories(hr_cli PRIVATE include)
target_link_libraries(hr_cli PUBLIC PkgConfig::jansson PkgConfig::zlib m)
include(cmake/insight.cmake)

add_executable(headrace_cli)
target_link_libraries(headrace_cli PRIVATE hr_cli headrace_static)
add_executable(headrace_shared_cli)
target_link_libraries(headrace_shared_cli PRIVATE hr_cli headrace)
set_target_properties(headrace_cli headrace_shared_cli PROPERTIES OUTPUT_NAME headrace)
set_target_properties(headrace_shared_cli PROPERTIES RUNTIME_OUTPUT_DIRECTORY shared)

if(NOT HEADRACE_SANITIZE AND NOT SKBUILD)
  include(cmake/install.cmake)
endif()

if(HEADRACE_PYTHON OR HEADRACE_TESTS OR SKBUILD)
  include(cmake/python.cmake)
endif()

if(HEADRACE_EXAMPLES OR HEADRACE_TESTS)
  file(GLOB examples CONFIGURE_DEPENDS examples/*.c)
  foreach(source ${examples})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY examples)
    target_link_libraries(${name} PRIVATE headrace)
  endforeach()

  add_executable(turbo_crop bench/turbo_crop.c)
  target_include_directories(turbo_crop PRIVATE src)
  target_link_libraries(turbo_crop PRIVATE headrace_static ${dependencies})

  add_executable(scale bench/scale.c)
  target_link_libraries(scale PRIVATE headrace_static)

  add_executable(inference bench/inference.c)
  target_link_libraries(inference PRIVATE headrace_static)

  add_executable(bottlenecks bench/bottlenecks.c)
  target_link_libraries(bottlenecks PRIVATE headrace_static PkgConfig::jansson m)
endif()

# Without HEADRACE_FUZZ they are only compiled, so that they cannot rot.
if(HEADRACE_FUZZ OR HEADRACE_TESTS)
  add_subdirectory(tests/fuzz)
endif()

if(HEADRACE_TESTS)
  add_subdirectory(tests)
endif()
