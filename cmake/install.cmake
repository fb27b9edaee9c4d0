# What `cmake --install` puts under the prefix. No file holds the prefix, so the tree can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(generated ${PROJECT_BINARY_DIR}/to_install)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/headrace)
file(MAKE_DIRECTORY ${generated})

# A program that links statically needs the linker's flags for our dependencies, but not their headers.
foreach(package ${linked_packages})
  list(APPEND link_flags ${${package}_LDFLAGS})
  list(APPEND static_link_flags ${${package}_STATIC_LDFLAGS})
endforeach()
foreach(flags link_flags static_link_flags)
  list(FILTER ${flags} EXCLUDE REGEX "^-L/usr/lib(64|/${CMAKE_LIBRARY_ARCHITECTURE})?$") # searched anyway
endforeach()
set(system_link_flags -pthread -lm -ldl)
target_link_libraries(headrace_static INTERFACE "$<INSTALL_INTERFACE:${link_flags};${system_link_flags}>")

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(headrace_shared_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
set_target_properties(headrace_static PROPERTIES EXPORT_NAME static)
set_target_properties(headrace_shared_cli PROPERTIES EXPORT_NAME command)

install(TARGETS headrace headrace_static headrace_shared_cli EXPORT headrace
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET headrace_sentencepiece)
  set_target_properties(headrace_sentencepiece PROPERTIES EXPORT_NAME sentencepiece)
  install(TARGETS headrace_sentencepiece EXPORT headrace LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
install(DIRECTORY include/headrace TYPE INCLUDE)

install(EXPORT headrace NAMESPACE headrace:: FILE headrace-config.cmake DESTINATION ${package_dir})
write_basic_package_version_file(${generated}/headrace-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${generated}/headrace-config-version.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
string(JOIN " " private_libraries ${static_link_flags} ${system_link_flags})
configure_file(cmake/headrace.pc.in ${generated}/headrace.pc @ONLY)
install(FILES ${generated}/headrace.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# Installs what `headrace help FLAGS` prints.
function(headrace_install_help name destination)
  add_custom_command(OUTPUT ${generated}/${name} DEPENDS headrace_cli VERBATIM
                     COMMAND headrace_cli help ${ARGN} > ${generated}/${name})
  add_custom_target(generate_${name} ALL DEPENDS ${generated}/${name})
  install(FILES ${generated}/${name} DESTINATION ${destination})
endfunction()

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(WARNING "Without CMAKE_CROSSCOMPILING_EMULATOR, the manual page and completions are left out")
else()
  headrace_install_help(headrace.1 ${CMAKE_INSTALL_MANDIR}/man1 --man)
  headrace_install_help(headrace.bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions --completion bash)
  headrace_install_help(_headrace ${CMAKE_INSTALL_DATADIR}/zsh/site-functions --completion zsh)
  headrace_install_help(headrace.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d --completion fish)
endif()
