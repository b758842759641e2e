file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
orderfs_preloaded(orderfs-shim ${sources})
