# The turn-taking is C, because the preloaded library needs it too.
add_library(orderfs_baton STATIC baton.c)
target_compile_definitions(orderfs_baton PRIVATE _GNU_SOURCE)
set_target_properties(orderfs_baton PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

orderfs_library(clock orderfs_base orderfs_baton)

file(GLOB sources CONFIGURE_DEPENDS preload/*.c)
orderfs_preloaded(orderfs-clock ${sources})
target_link_libraries(orderfs-clock PRIVATE orderfs_baton)
set_target_properties(orderfs-clock PROPERTIES UNITY_BUILD OFF)
