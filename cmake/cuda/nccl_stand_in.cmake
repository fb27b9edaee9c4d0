# For the tests: simulated_cuda/libnccl.so.2, which does NCCL's work over MPI.

pkg_check_modules(ompi QUIET IMPORTED_TARGET ompi-c)

if(TARGET simulated_cuda AND ompi_FOUND)
  add_library(simulated_nccl MODULE tests/support/simulated_cuda/nccl/nccl.cc)
  headrace_use_simulator(simulated_nccl)
  set_target_properties(simulated_nccl PROPERTIES OUTPUT_NAME nccl SUFFIX .so.2)
  target_link_libraries(simulated_nccl PRIVATE simulated_cuda PkgConfig::ompi)
endif()
