set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Compiling each folder in a few batches takes a fraction of the time, and lets the compiler inline across files.
option(CMAKE_UNITY_BUILD "Compile each folder in batches" ON)
# Most of a batch's compile and lint time goes to the library headers that its files share.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 64 CACHE STRING "Files compiled together in a unity build")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE_PROGRAM})
endif()

# A fused multiply-add rounds once where Go rounds twice, which would change scores.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports these inside the standard library's own optional and string code.
  add_compile_options(-Wno-maybe-uninitialized -Wno-restrict)
  # Its full -Wshadow also objects to scoped enumerators.
  add_compile_options(-Wshadow=local)
else()
  add_compile_options(-Wshadow)
endif()
if(STOWAGE_WERROR)
  add_compile_options(-Werror)
endif()
if(STOWAGE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()
