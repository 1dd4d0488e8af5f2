find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(sources)
  add_executable(stowage_bench EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(stowage_bench PRIVATE stowage_sim test_support benchmark::benchmark_main)
endif()
