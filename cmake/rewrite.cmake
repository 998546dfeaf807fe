# aicsim_add_ascendc(TARGET [ARCH 3510|2201] PATH...)
#
# Compiles Ascend C into TARGET. Each PATH is a file, or a folder that stands for the .asc, .cc and .h files under it.
# All pass through tools/rewrite into the build tree, where the rewritten headers shadow the originals for TARGET.
# Call it in the directory that made TARGET. For two chips, make two targets.
function(aicsim_add_ascendc target)
  cmake_parse_arguments(ARG "" "ARCH" "" ${ARGN})
  if(ARG_ARCH)
    target_compile_definitions(${target} PRIVATE __NPU_ARCH__=${ARG_ARCH})
  else()
    set(ARG_ARCH 3510)
  endif()
  set(root ${CMAKE_CURRENT_BINARY_DIR}/${target}.rewritten)
  target_include_directories(${target} BEFORE PRIVATE ${root})

  foreach(path IN LISTS ARG_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH path NORMALIZE)
    set(inputs ${path})
    if(IS_DIRECTORY ${path})
      file(GLOB_RECURSE inputs CONFIGURE_DEPENDS ${path}/*.asc ${path}/*.cc ${path}/*.h)
    endif()
    foreach(input IN LISTS inputs)
      file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${input})
      string(REGEX REPLACE "\\.asc$" ".asc.cc" output ${root}/${name})
      cmake_path(GET output PARENT_PATH folder)
      file(MAKE_DIRECTORY ${folder})
      add_custom_command(OUTPUT ${output} COMMAND aicsim-rewrite ${input} ${output} ${name} ${ARG_ARCH}
                         DEPENDS aicsim-rewrite ${input} COMMENT "Rewriting ${name}" VERBATIM)
      target_sources(${target} PRIVATE ${output})
    endforeach()
  endforeach()
endfunction()
