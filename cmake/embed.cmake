# cmake -DFILES=a;b -DOUTPUT=c -P embed.cmake: writes the text files as the table of src/insight/page.h.

set(code "#include \"insight/page.h\"\n\nconst embedded_file insight_files[] = {\n")
foreach(path ${FILES})
  get_filename_component(name ${path} NAME)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND code "    {\"${name}\", \"${bytes}\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${code}    {0},\n};\n")
