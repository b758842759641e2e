# The program behind scripts/validate.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(validate EXCLUDE_FROM_ALL ${sources})
target_link_libraries(validate PRIVATE orderfs_fs orderfs_lab nlohmann_json::nlohmann_json)
