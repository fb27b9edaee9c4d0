pkg_check_modules(check REQUIRED IMPORTED_TARGET check)

# One program holds every C test. Each file is a suite: CK_RUN_SUITE=core/test_random runs one.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.c)
list(FILTER test_sources EXCLUDE REGEX "/tests/(fuzz|emulated|driver|packaging|faults|soak)/")
add_executable(headrace_tests ${test_sources})
set_target_properties(headrace_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(headrace_tests PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(headrace_tests PRIVATE PROJECT_ROOT="${PROJECT_SOURCE_DIR}")
target_compile_options(headrace_tests PRIVATE -O1 -Wno-format-extra-args)
target_link_libraries(headrace_tests PRIVATE headrace_static ${dependencies} PkgConfig::check)

# Lets Python tests run pipelines with C functions in them, also under the sanitizers.
file(GLOB driver_sources CONFIGURE_DEPENDS driver/*.c)
add_executable(pipeline_driver ${driver_sources})
set_target_properties(pipeline_driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(pipeline_driver PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(pipeline_driver PRIVATE headrace_static ${dependencies})

# Is preloaded to make calls fail. It stands in front of a sanitizer, and so is built without one.
file(GLOB injector_sources CONFIGURE_DEPENDS faults/injector/*.c)
add_library(fault_injector MODULE ${injector_sources})
set_target_properties(fault_injector PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                                C_VISIBILITY_PRESET default)
target_compile_options(fault_injector PRIVATE -O2 -fno-sanitize=all -fno-builtin -U_FORTIFY_SOURCE)
target_link_options(fault_injector PRIVATE -fno-sanitize=all)
foreach(name open openat fopen pread preadv pwrite pwritev stat lstat fstat fstatat ftruncate fallocate
             posix_fallocate mmap readdir)
  target_link_options(fault_injector PRIVATE LINKER:--defsym=${name}64=${name})
endforeach()

# Has known faults, to show that the injector finds them.
add_executable(careless_copy faults/careless_copy.c)
set_target_properties(careless_copy PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(careless_copy PRIVATE -O0)

file(GLOB soak_sources CONFIGURE_DEPENDS soak/*.c)
add_executable(soak ${soak_sources})
set_target_properties(soak PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(soak PRIVATE headrace_static PkgConfig::zlib Threads::Threads)
