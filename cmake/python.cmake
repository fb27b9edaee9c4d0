# The Python package. It is built where Python's headers are found, and can be imported from build/python.

find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND AND SKBUILD)
  message(FATAL_ERROR "Python's headers are missing (on Debian, install python3-dev)")
elseif(NOT Python_FOUND)
  return()
endif()

set(python_source ${PROJECT_SOURCE_DIR}/bindings/python)
set(python_package ${PROJECT_BINARY_DIR}/python/headrace)

file(GLOB extension_sources CONFIGURE_DEPENDS ${python_source}/extension/*.c)
add_library(headrace_python MODULE ${extension_sources})
set_target_properties(headrace_python PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
                                                 LIBRARY_OUTPUT_DIRECTORY ${python_package})
target_compile_definitions(headrace_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(headrace_python PRIVATE headrace Python::Module Threads::Threads)

# Links, so that an edit needs no build.
file(GLOB python_entries CONFIGURE_DEPENDS RELATIVE ${python_source}/headrace ${python_source}/headrace/*)
list(REMOVE_ITEM python_entries __pycache__)
file(MAKE_DIRECTORY ${python_package})
foreach(entry ${python_entries})
  file(CREATE_LINK ${python_source}/headrace/${entry} ${python_package}/${entry} SYMBOLIC)
endforeach()

include(cmake/wheel.cmake)
