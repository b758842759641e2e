# Each folder here but support/ becomes the program test_FOLDER, and each of its cases a CTest test
# labelled FOLDER.
find_package(Catch2 2.13 REQUIRED)
include(Catch)

# Tests spend their time in the code under test, so they are built for a short compilation.
add_compile_options(-O0)

file(GLOB support CONFIGURE_DEPENDS support/*.cc)
add_library(test_support STATIC ${support})
set_source_files_properties(support/main.cc support/programs.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(test_support PUBLIC orderfs_trace Catch2::Catch2 nlohmann_json::nlohmann_json)
target_compile_definitions(test_support PUBLIC CATCH_CONFIG_FAST_COMPILE)
set_source_files_properties(support/programs.cc PROPERTIES COMPILE_DEFINITIONS
  "ORDERFS_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";ORDERFS_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")
orderfs_sanitize(test_support)

foreach(folder base scheduler control clock trace fs postgres stats lab cli)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cc)
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE test_support)
  if(TARGET orderfs_${folder})
    target_link_libraries(test_${folder} PRIVATE orderfs_${folder})
  endif()
  orderfs_sanitize(test_${folder})
  catch_discover_tests(test_${folder} TEST_PREFIX ${folder}/
                       PROPERTIES LABELS ${folder} TIMEOUT 300)
endforeach()

# Small programs for the virtual clock's tests.
file(GLOB probe_sources CONFIGURE_DEPENDS clock/probe/*.c)
foreach(probe clock-probe clock-probe-static)
  add_executable(${probe} ${probe_sources})
  target_compile_definitions(${probe} PRIVATE _GNU_SOURCE)
  set_target_properties(${probe} PROPERTIES UNITY_BUILD OFF)
  add_dependencies(test_clock ${probe} orderfs-clock)
  add_dependencies(test_fs ${probe})
endforeach()
target_link_options(clock-probe-static PRIVATE -static)
add_executable(clock-calls clock/calls.cc)
add_dependencies(test_fs clock-calls orderfs-clock orderfs-shim)

# The process on which the short cut is tested.
add_executable(puppet fs/shortcut/puppet.c)
target_compile_definitions(puppet PRIVATE _GNU_SOURCE)
add_dependencies(test_fs puppet)
