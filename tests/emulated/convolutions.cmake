# The sources that the tests of the convolutions need, as `operators`. Whatever else they hold is dropped when
# the tests are linked.
set(cpu ${root}/src/ops/cpu)
file(GLOB_RECURSE operators CONFIGURE_DEPENDS ${cpu}/integers/*.c ${cpu}/pictures/routines/*.c
     ${root}/src/ops/integers/*.c)
foreach(name columns convolver convolution_depthwise convolution_product convolution_winograd)
  list(APPEND operators ${cpu}/pictures/${name}.c)
endforeach()
foreach(name backend build channels_last convolution elementwise elementwise_gradient op pooling reduction shape
             widening window cpu/cpu cpu/vector ../core/parallel)
  get_filename_component(source ${root}/src/ops/${name}.c ABSOLUTE)
  list(APPEND operators ${source})
endforeach()
add_compile_options(-ffunction-sections -fdata-sections)
# The sanitizer keeps every table, and so names of other operators, which these tests never follow; nor do
# they open a URL.
set(operator_link_options -no-pie -Wl,--gc-sections,--unresolved-symbols=ignore-all)
