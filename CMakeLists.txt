cmake_minimum_required(VERSION 3.25)
project(orderfs VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "A FUSE filesystem that records, holds and reorders a database's writes")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})

# Assertions guard the order of users' writes, so the default build keeps them.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Checked)
endif()
set(CMAKE_C_FLAGS_CHECKED -O2)
set(CMAKE_CXX_FLAGS_CHECKED -O2)

option(ORDERFS_TESTS "Build the tests" ON)
option(ORDERFS_FUZZ "Build the fuzzers, as scripts/fuzz does" OFF)
option(ORDERFS_WERROR "Treat warnings as errors" OFF)
set(ORDERFS_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${ORDERFS_WERROR}>:-Werror>)
include_directories(${PROJECT_SOURCE_DIR})

include(GNUInstallDirs)
include(cmake/targets.cmake)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(Eigen3 3.3 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(tomlplusplus 3 REQUIRED)
pkg_check_modules(fuse3 REQUIRED IMPORTED_TARGET fuse3>=3.14)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(nlopt REQUIRED IMPORTED_TARGET nlopt)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

foreach(folder base scheduler control clock shim trace fs postgres stats lab cli)
  add_subdirectory(${folder})
endforeach()

include(cmake/install.cmake)

if(ORDERFS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(ORDERFS_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
add_subdirectory(tests/bench)
add_subdirectory(tests/validate)
