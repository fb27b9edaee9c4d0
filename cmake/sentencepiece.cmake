# The plug-in behind sentence_piece_tokenizer. It is built where a C++ compiler and SentencePiece are found.

include(CheckLanguage)
check_language(CXX)
pkg_check_modules(sentencepiece QUIET sentencepiece)

if(CMAKE_CXX_COMPILER AND sentencepiece_FOUND)
  enable_language(CXX)
  add_library(headrace_sentencepiece MODULE src/transforms/text/sentence_piece_plugin.cc)
  # These replace the options for C. It is not sanitized, as the library that it wraps is not.
  set_target_properties(headrace_sentencepiece PROPERTIES
                        COMPILE_OPTIONS "-std=c++17;-Wall;-Wextra;-Wshadow" LINK_OPTIONS "")
  target_include_directories(headrace_sentencepiece SYSTEM PRIVATE ${sentencepiece_INCLUDE_DIRS})
  target_link_directories(headrace_sentencepiece PRIVATE ${sentencepiece_LIBRARY_DIRS})
  target_link_libraries(headrace_sentencepiece PRIVATE sentencepiece)
  add_dependencies(headrace headrace_sentencepiece)
  add_dependencies(headrace_static headrace_sentencepiece)
else()
  unset(CMAKE_CXX_COMPILER CACHE) # so that the next configuration looks again
  message(WARNING "Without a C++ compiler and SentencePiece, sentence_piece_tokenizer will not work")
endif()
