# Programs that the benchmark scripts build when they need them.
add_executable(synthetic_trace EXCLUDE_FROM_ALL synthetic_trace.cc)
target_link_libraries(synthetic_trace PRIVATE orderfs_trace)
