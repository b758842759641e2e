# The subcommands register themselves, so they are objects and not an archive.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
add_library(orderfs_commands OBJECT ${sources})
target_link_libraries(orderfs_commands PUBLIC orderfs_fs orderfs_lab)
orderfs_sanitize(orderfs_commands)

add_executable(orderfs main.cc)
target_link_libraries(orderfs PRIVATE orderfs_commands CLI11::CLI11)
orderfs_sanitize(orderfs)

# The man pages and the bash completion.
file(GLOB sources CONFIGURE_DEPENDS manual/*.cc)
add_executable(generate_manual ${sources})
target_link_libraries(generate_manual PRIVATE orderfs_commands)
set(manual ${PROJECT_BINARY_DIR}/manual)
add_custom_command(
  OUTPUT ${manual}/completions/orderfs
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${manual}
  COMMAND generate_manual ${manual}
  DEPENDS generate_manual
  VERBATIM)
add_custom_target(man_pages ALL DEPENDS ${manual}/completions/orderfs)
