# Turns each src/schemas/NAME.proto into C, which any folder includes as "schemas/NAME.pb-c.h". This happens
# while configuring, so that the linters find the headers without a build.

find_program(protoc NAMES protoc-c REQUIRED)
get_filename_component(source_root ${CMAKE_CURRENT_LIST_DIR}/../src ABSOLUTE)
if(NOT schemas)
  file(GLOB schemas CONFIGURE_DEPENDS ${source_root}/schemas/*.proto)
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schemas})

set(schema_root ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${schema_root}/fresh ${schema_root}/schemas)
execute_process(COMMAND ${protoc} --c_out=${schema_root}/fresh -I${source_root} ${schemas}
                COMMAND_ERROR_IS_FATAL ANY)
foreach(schema ${schemas})
  get_filename_component(name ${schema} NAME_WE)
  foreach(file schemas/${name}.pb-c.c schemas/${name}.pb-c.h)
    configure_file(${schema_root}/fresh/${file} ${schema_root}/${file} COPYONLY) # only if it has changed
  endforeach()
  list(APPEND schema_sources ${schema_root}/schemas/${name}.pb-c.c)
endforeach()

include_directories(SYSTEM ${schema_root})
add_library(hr_schemas OBJECT ${schema_sources})
target_link_libraries(hr_schemas PRIVATE PkgConfig::protobuf)
list(APPEND module_objects $<TARGET_OBJECTS:hr_schemas>)
