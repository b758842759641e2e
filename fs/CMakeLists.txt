orderfs_library(fs orderfs_control orderfs_clock orderfs_trace PkgConfig::fuse3)
target_compile_definitions(orderfs_fs PUBLIC _FILE_OFFSET_BITS=64)
add_dependencies(orderfs_fs orderfs-shim orderfs-clock)
