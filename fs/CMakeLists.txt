orderfs_library(fs orderfs_scheduler orderfs_trace PkgConfig::fuse3 nlohmann_json::nlohmann_json)
