# How a folder becomes a target.

function(orderfs_sanitize target)
  if(ORDERFS_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${ORDERFS_SANITIZE}
                           -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
    target_link_options(${target} PUBLIC -fsanitize=${ORDERFS_SANITIZE})
  endif()
endfunction()

# orderfs_library(FOLDER [LIBRARY...]): the target orderfs_FOLDER, from every .cc file beneath the
# current directory. Unity builds join those files, so file-local names are unique in a folder.
function(orderfs_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  add_library(orderfs_${folder} STATIC ${sources})
  target_link_libraries(orderfs_${folder} PUBLIC ${ARGN})
  orderfs_sanitize(orderfs_${folder})
endfunction()

# orderfs_preloaded(TARGET SOURCE...): a C library for LD_PRELOAD.
function(orderfs_preloaded target)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  # The fortified headers define some of the functions that these libraries replace.
  target_compile_options(${target} PRIVATE -U_FORTIFY_SOURCE)
  set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET hidden)
endfunction()

# orderfs_embed(TARGET NAMESPACE FUNCTION FILE...): builds files into TARGET and defines
# `std::span<const EmbeddedFile> NAMESPACE::FUNCTION()` (base/embedded.h).
function(orderfs_embed target namespace function)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded_${function}.cc)
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DNAMESPACE=${namespace} -DFUNCTION=${function}
            "-DFILES=${ARGN}" -P ${script}
    DEPENDS ${ARGN} ${script}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
