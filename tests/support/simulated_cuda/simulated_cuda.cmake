set(simulated_cuda_source ${CMAKE_CURRENT_LIST_DIR})
set(simulated_cuda_output ${PROJECT_BINARY_DIR}/simulated_cuda)

function(headrace_use_simulator target)
  get_target_property(options ${target} COMPILE_OPTIONS)
  list(REMOVE_ITEM options -Wstrict-prototypes -Wmissing-prototypes)
  list(APPEND options -O1 -fno-strict-aliasing -Wno-unknown-pragmas -Wno-missing-field-initializers
       -fsanitize=alignment -fsanitize-undefined-trap-on-error) # a GPU faults on a misaligned access
  if(HEADRACE_SANITIZE MATCHES "undefined")
    list(REMOVE_ITEM options -fsanitize-undefined-trap-on-error)
  endif()
  set_target_properties(${target} PROPERTIES COMPILE_OPTIONS "${options}" CXX_STANDARD 17
                        LIBRARY_OUTPUT_DIRECTORY ${simulated_cuda_output})
  target_include_directories(${target} PRIVATE ${simulated_cuda_source}/include)
endfunction()

file(GLOB simulator_sources CONFIGURE_DEPENDS ${simulated_cuda_source}/*.cc)
add_library(simulated_cuda SHARED ${simulator_sources})
headrace_use_simulator(simulated_cuda)
target_link_libraries(simulated_cuda PRIVATE Threads::Threads)

function(headrace_simulated_plugin name)
  foreach(source ${ARGN})
    get_filename_component(source ${source} ABSOLUTE)
    if(source MATCHES "[.]cu$") # a file has one language in a folder's targets, so this one includes it
      file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR} ${source})
      string(MAKE_C_IDENTIFIER ${relative} flat_name)
      set(source ${simulated_cuda_output}/sources/${flat_name}.cc)
      file(CONFIGURE OUTPUT ${source} CONTENT "#include <cuda_runtime.h>\n#include <${relative}>\n")
    endif()
    list(APPEND sources ${source})
  endforeach()
  add_library(${name}_simulated MODULE ${sources})
  headrace_use_simulator(${name}_simulated)
  set_target_properties(${name}_simulated PROPERTIES OUTPUT_NAME ${name} CXX_VISIBILITY_PRESET hidden)
  target_include_directories(${name}_simulated PRIVATE . include src)
  target_link_libraries(${name}_simulated PRIVATE simulated_cuda)
endfunction()
