# Fuzzers of the parsers that are Stowage's own. Without libFuzzer, the same targets replay their corpus as a test.
option(STOWAGE_FUZZ "Link the fuzzers to libFuzzer; `make fuzz` also instruments the code for it" OFF)

add_executable(stowage_fuzz targets.cpp)
target_link_libraries(stowage_fuzz PRIVATE stowage_manifest stowage_controllers)
if(STOWAGE_FUZZ)
  target_sources(stowage_fuzz PRIVATE libfuzzer.cpp)
  target_link_options(stowage_fuzz PRIVATE -fsanitize=fuzzer)
else()
  target_sources(stowage_fuzz PRIVATE replay.cpp)
  target_compile_options(stowage_fuzz PRIVATE -O0)
  add_test(NAME fuzz.corpus COMMAND stowage_fuzz ${CMAKE_CURRENT_SOURCE_DIR}/corpus)
endif()
