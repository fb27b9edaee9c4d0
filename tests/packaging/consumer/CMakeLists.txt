# A user's project, which knows Headrace only as it is installed.
cmake_minimum_required(VERSION 3.20)
project(consumer C CXX)

find_package(headrace 0.1 REQUIRED)

add_executable(with_shared count_rows.c)
target_link_libraries(with_shared PRIVATE headrace::headrace)

add_executable(with_static count_rows.c)
target_link_libraries(with_static PRIVATE headrace::static)

add_executable(in_cpp arguments.cc)
target_link_libraries(in_cpp PRIVATE headrace::headrace)
set_target_properties(in_cpp PROPERTIES CXX_STANDARD 11 CXX_EXTENSIONS OFF NO_SYSTEM_FROM_IMPORTED ON)
target_compile_options(in_cpp PRIVATE -Wall -Wextra -pedantic-errors -Werror -O1 -fsanitize=address)
target_link_options(in_cpp PRIVATE -fsanitize=address) # which sees a list that has gone out of scope
