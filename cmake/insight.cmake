# The dashboard, which is part of the command. Without Chart.js or CivetWeb, it says what it lacks.

find_path(civetweb_include civetweb.h)
find_file(HEADRACE_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js DOC "Chart.js 3, as one script")
find_file(chart_js_licence copyright PATHS /usr/share/doc/libjs-chart.js NO_DEFAULT_PATH)

file(GLOB insight_sources CONFIGURE_DEPENDS src/insight/*.c)
if(civetweb_include)
  list(FILTER insight_sources EXCLUDE REGEX "/no_server[.]c$")
else()
  list(FILTER insight_sources EXCLUDE REGEX "/server[.]c$")
  message(WARNING "Without CivetWeb, headrace insight can only export")
endif()

file(GLOB insight_pages CONFIGURE_DEPENDS src/insight/pages/*.html src/insight/pages/*.css src/insight/pages/*.js)
if(HEADRACE_CHART_JS)
  configure_file(${HEADRACE_CHART_JS} generated/chart.min.js COPYONLY)
  list(PREPEND insight_pages ${PROJECT_BINARY_DIR}/generated/chart.min.js)
else()
  message(WARNING "Without Chart.js, headrace insight will not work")
endif()
if(chart_js_licence)
  list(APPEND insight_pages ${chart_js_licence})
endif()

set(insight_table ${PROJECT_BINARY_DIR}/generated/insight_files.c)
add_custom_command(OUTPUT ${insight_table} DEPENDS ${insight_pages} cmake/embed.cmake VERBATIM
                   COMMAND ${CMAKE_COMMAND} "-DFILES=${insight_pages}" -DOUTPUT=${insight_table}
                           -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

# The shared library hides core and the schemas, so this archive has them too; the linker takes what is used.
add_library(hr_insight STATIC ${insight_sources} ${insight_table} $<TARGET_OBJECTS:hr_core>
                              $<TARGET_OBJECTS:hr_schemas>)
target_include_directories(hr_insight PRIVATE include src)
if(civetweb_include)
  target_include_directories(hr_insight SYSTEM PRIVATE ${civetweb_include})
endif()
target_link_libraries(hr_insight PRIVATE PkgConfig::jansson PkgConfig::protobuf PkgConfig::zlib Threads::Threads m
                                         ${CMAKE_DL_LIBS})
target_link_libraries(hr_cli PUBLIC hr_insight)
