orderfs_library(scheduler orderfs_base tomlplusplus::tomlplusplus)
