# The plug-in that joins the ranks of mpirun. It is built where Open MPI is found, and is left out of the wheel
# that bundles libraries, since it must use the same Open MPI as the launcher.

pkg_check_modules(ompi QUIET IMPORTED_TARGET ompi-c)

if(ompi_FOUND)
  add_library(headrace_mpi MODULE src/plugins/mpi.c)
  target_include_directories(headrace_mpi PRIVATE include src)
  target_link_libraries(headrace_mpi PRIVATE PkgConfig::ompi)
  add_dependencies(headrace headrace_mpi)
  add_dependencies(headrace_static headrace_mpi)
  if(SKBUILD)
    install(TARGETS headrace_mpi DESTINATION headrace/_lib COMPONENT python EXCLUDE_FROM_ALL)
  else()
    include(GNUInstallDirs)
    install(TARGETS headrace_mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  endif()
else()
  message(STATUS "Without Open MPI, Headrace will refuse to train on several ranks")
endif()
