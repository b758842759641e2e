# Each NAME_fuzzer.cc becomes a libFuzzer program, linked with the folders that it includes.
# scripts/fuzz builds and runs them.
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.cc)
foreach(source ${fuzzers})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  file(STRINGS ${source} libraries REGEX "^#include \"")
  list(TRANSFORM libraries REPLACE "^#include \"([a-z]+)/.*" "orderfs_\\1")
  list(REMOVE_DUPLICATES libraries)
  target_link_libraries(${name} PRIVATE ${libraries})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  orderfs_sanitize(${name})
endforeach()
