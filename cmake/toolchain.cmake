# Compiler settings for every target, and the function that declares a layer.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Contraction would round a multiply and an add once where the chip rounds twice. Kernels alias registers freely.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-unknown-pragmas
                    -ffp-contract=off -fno-strict-aliasing -fno-semantic-interposition)

# GCC 12's own std::stable_sort calls a deprecated function, which clang reports in our code.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)

set(AICSIM_SANITIZE "" CACHE STRING "The host compiler's sanitizers to build with, as for -fsanitize=")
if(AICSIM_SANITIZE)
  add_compile_options(-Og -g1 -fsanitize=${AICSIM_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  if(AICSIM_SANITIZE MATCHES address)  # A call that a wait holds back is run again from a copy of its stack.
    add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fsanitize-address-use-after-return=never>)
  endif()
  add_link_options(-fsanitize=${AICSIM_SANITIZE})
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD AND NOT CMAKE_CROSSCOMPILING)
  add_link_options(-fuse-ld=mold)
endif()

# A static library of every .cc file under the current folder, less those whose path matches EXCLUDE.
function(aicsim_layer name)
  cmake_parse_arguments(ARG "" "EXCLUDE" "" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
  if(ARG_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${ARG_EXCLUDE})
  endif()
  add_library(${name} STATIC ${sources})
  aicsim_unite_folders(${name})
endfunction()

# Under CMAKE_UNITY_BUILD, as in the release preset, each folder of the target is compiled as one file. Most of a
# file's compile time goes on the standard library, so this is what keeps a first build short.
function(aicsim_unite_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Compiles folders of a united target, whose code is never hot, at a lower LEVEL of optimisation.
function(aicsim_cold_folders target level)
  foreach(group IN LISTS ARGN)
    set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_${group}_cxx.cxx
                                PROPERTIES COMPILE_OPTIONS ${level})
  endforeach()
endfunction()

# Writes OUTPUT as a C++ raw string literal that holds the given text files, one after another.
function(aicsim_embed output)
  set(text "")
  foreach(file IN LISTS ARGN)
    file(READ ${file} part)
    string(APPEND text "${part}\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  file(CONFIGURE OUTPUT ${output} CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
endfunction()
