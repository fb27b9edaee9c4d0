# The binaries of the Python package, as the install component "python". The library is there once, for
# both the extension and the command.

add_executable(headrace_python_cli)
target_link_libraries(headrace_python_cli PRIVATE hr_cli headrace)
set_target_properties(headrace_python_cli PROPERTIES OUTPUT_NAME headrace INSTALL_RPATH "$ORIGIN"
                                                     RUNTIME_OUTPUT_DIRECTORY ${python_package}/_lib)
set_target_properties(headrace_python PROPERTIES INSTALL_RPATH "$ORIGIN/_lib")

set(only_for_python COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS headrace_python DESTINATION headrace ${only_for_python})
install(TARGETS headrace_python_cli DESTINATION headrace/_lib ${only_for_python})
# A wheel cannot hold links, so the file itself takes the soname.
install(PROGRAMS $<TARGET_FILE:headrace> RENAME $<TARGET_SONAME_FILE_NAME:headrace> DESTINATION headrace/_lib
        ${only_for_python})
if(TARGET headrace_sentencepiece)
  install(TARGETS headrace_sentencepiece DESTINATION headrace/_lib ${only_for_python})
endif()
