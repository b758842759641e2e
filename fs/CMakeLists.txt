orderfs_library(fs orderfs_scheduler orderfs_trace PkgConfig::fuse3 nlohmann_json::nlohmann_json)
target_compile_definitions(orderfs_fs PUBLIC _FILE_OFFSET_BITS=64)

add_library(orderfs-shim MODULE shim/shim.c)
target_link_libraries(orderfs-shim PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(orderfs_fs orderfs-shim)
