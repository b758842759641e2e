file(GLOB shim_sources CONFIGURE_DEPENDS *.c shortcut/*.c)
add_library(orderfs-shim MODULE ${shim_sources})
target_link_libraries(orderfs-shim PRIVATE ${CMAKE_DL_LIBS})

file(GLOB clock_sources CONFIGURE_DEPENDS clock/*.c)
add_library(orderfs-clock MODULE ${clock_sources})
target_link_libraries(orderfs-clock PRIVATE orderfs_baton ${CMAKE_DL_LIBS})

foreach(library orderfs-shim orderfs-clock)
  target_compile_definitions(${library} PRIVATE _GNU_SOURCE)
  # The fortified headers define some of the functions that these libraries replace.
  target_compile_options(${library} PRIVATE -U_FORTIFY_SOURCE)
  set_target_properties(${library} PROPERTIES C_VISIBILITY_PRESET hidden)
endforeach()
set_target_properties(orderfs-clock PROPERTIES UNITY_BUILD OFF)
