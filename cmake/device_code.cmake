# Device code is compiled by clang with the plugin in tools/driver/pass, whichever compiler builds the rest.

set(AICSIM_OLDEST_CLANG 19)
find_program(AICSIM_CLANG NAMES clang++-${AICSIM_OLDEST_CLANG} clang++ NO_CMAKE_FIND_ROOT_PATH REQUIRED
             DOC "The clang that compiles device code")
execute_process(COMMAND ${AICSIM_CLANG} -dumpversion OUTPUT_VARIABLE version COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "^[0-9]+" AICSIM_CLANG_MAJOR ${version})
file(REAL_PATH ${AICSIM_CLANG} program)
cmake_path(GET program PARENT_PATH folder)
find_path(AICSIM_LLVM_HEADERS llvm/Passes/PassBuilder.h PATHS ${folder}/../include NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
if(AICSIM_CLANG_MAJOR LESS AICSIM_OLDEST_CLANG OR NOT AICSIM_LLVM_HEADERS)
  message(FATAL_ERROR "Device code needs clang ${AICSIM_OLDEST_CLANG} or later with LLVM's headers, which ${AICSIM_CLANG} is not. "
                      "Run tools/setup, or name another with -DAICSIM_CLANG=PATH.")
endif()

# The driver passes these too.
set(AICSIM_DEVICE_FLAGS
    -DAICSIM_PASS
    -Rpass=aicsim                                                  # Tracks lines for the pass, even without -g.
    -Xclang=-disable-lifetime-markers -fno-strict-return           # The pass gets the same code at any -O,
    -fsigned-char -Xclang=-ffloat16-excess-precision=none          # and for any host.
    -fno-finite-loops                                              # An endless loop stays one.
    -fstack-clash-protection                                       # A large array cannot step over its stack's guard.
    -ffp-contract=off -fno-strict-aliasing)

# Has clang, with any further FLAGS, compile all of TARGET.
function(aicsim_compile_with_clang target)
  set(command ${CMAKE_CXX_COMPILER_LAUNCHER} ${AICSIM_CLANG} -Wno-deprecated-declarations ${ARGN})
  list(JOIN command "|" command)
  set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "sh;${PROJECT_SOURCE_DIR}/cmake/replace-compiler;${command}")
endfunction()

# aicsim_add_ascendc(TARGET [ARCH 3510|2201] PATH...)
#
# Compiles Ascend C into TARGET. Each PATH is a file, or a folder that stands for the .asc, .cc and .h files under it.
# All pass through tools/driver/rewrite into the build tree, where the rewritten headers shadow the originals for TARGET.
# Host calls are allowed in it, as `aicsim cc --allow-host-calls` allows them.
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

  set(pass ${PROJECT_BINARY_DIR}/lib/aicsim/pass.so)
  set(flags -fpass-plugin=${pass} ${AICSIM_DEVICE_FLAGS} -DAICSIM_ALLOW_HOST_CALLS)
  if(CMAKE_GENERATOR STREQUAL Ninja)  # It compiles in the top folder, and ccache can then serve other checkouts.
    list(TRANSFORM flags REPLACE "^-fpass-plugin=.*" -fpass-plugin=lib/aicsim/pass.so)
  endif()
  if(CMAKE_CROSSCOMPILING)
    list(APPEND flags --target=${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
  endif()
  list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_EXTRAFILES=${pass})
  aicsim_compile_with_clang(${target} ${flags})
  # The checks of the host's sanitizers would count as the kernels' scalar work.
  target_compile_options(${target} PRIVATE -fno-sanitize=all -U_GLIBCXX_ASSERTIONS)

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
                         DEPENDS aicsim-rewrite aicsim_pass ${input} COMMENT "Rewriting ${name}" VERBATIM)
      target_sources(${target} PRIVATE ${output})
    endforeach()
  endforeach()
endfunction()
