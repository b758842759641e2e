orderfs_library(trace orderfs_base PkgConfig::zstd)
