# What `cmake --install` and the Debian package hold. The program and the helper for mount(8) find
# the other files from their own places, so the layout under the prefix is fixed.

install(TARGETS orderfs RUNTIME DESTINATION bin)
install(TARGETS orderfs-shim orderfs-clock LIBRARY DESTINATION lib/orderfs)
install(PROGRAMS scripts/installed/mount.fuse.orderfs DESTINATION sbin)
install(PROGRAMS scripts/installed/build-postgres scripts/installed/fetch-postgres
        scripts/installed/packages DESTINATION share/orderfs)
install(FILES postgres/patch/checkpoints.patch.in control/protocol.h DESTINATION share/orderfs)
install(DIRECTORY ${PROJECT_BINARY_DIR}/manual/man1 DESTINATION share/man)
install(DIRECTORY ${PROJECT_BINARY_DIR}/manual/completions DESTINATION share/bash-completion)
install(FILES README.md DESTINATION share/doc/orderfs)
install(DIRECTORY docs DESTINATION share/doc/orderfs)
install(FILES LICENSE DESTINATION share/doc/orderfs RENAME copyright)

# These are built into the program, so their notices go along with it.
foreach(package libcli11-dev nlohmann-json3-dev libtomlplusplus-dev libboost-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION share/doc/orderfs/notices
          RENAME ${package} OPTIONAL)
endforeach()

# Where the program looks for it when it is not installed.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scripts/build-postgres ${PROJECT_BINARY_DIR}/build-postgres
     SYMBOLIC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "the orderfs authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "FUSE filesystem that records and reorders a database's writes")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "orderfs records every write and sync, holds dirty pages and releases them as a
chosen kernel, controller and disk would. It compares sorted with unsorted
PostgreSQL checkpoints on modelled machines.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# With the tools of build-postgres, so that a user without sudo can run experiments.
set(packages_script ${PROJECT_SOURCE_DIR}/scripts/packages)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${packages_script})
execute_process(COMMAND ${packages_script} --list postgres OUTPUT_VARIABLE server_tools
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "\n" ", " server_tools "${server_tools}")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "fuse3 (>= 3.14), ${server_tools}")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "postgresql, fio, parallel")
include(CPack)
