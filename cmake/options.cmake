# Compiler settings for everything in the project.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE HR_VERSION_TEXT="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2
                    -Wno-format-nonliteral)
# Fused multiply-adds would make results depend on the processor.
add_compile_options(-ffp-contract=off -fno-math-errno)

# At -O3, GCC 12 can thread a jump through a short loop over an array and then drop the loop's last turn.
# Its guesses at uninitialised values depend on that pass, so they are left to the other builds.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION MATCHES "^12[.]")
  add_compile_options("$<$<CONFIG:Release>:-fno-thread-jumps;-Wno-maybe-uninitialized>")
endif()

if(HEADRACE_WERROR)
  add_compile_options(-Werror)
endif()

if(HEADRACE_SANITIZE)
  add_compile_options(-fsanitize=${HEADRACE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${HEADRACE_SANITIZE})
  if(HEADRACE_SANITIZE MATCHES "address")
    add_compile_definitions(HR_ADDRESS_SANITIZER)
  endif()
endif()
