cmake_minimum_required(VERSION 3.25)
project(stowage VERSION 0.1.0 LANGUAGES CXX)

option(STOWAGE_TESTS "Build the tests and benchmarks" OFF)
option(STOWAGE_WERROR "Treat compiler warnings as errors" OFF)
option(STOWAGE_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

include(cmake/toolchain.cmake)
include(cmake/layers.cmake)

find_package(absl REQUIRED)
find_package(fmt REQUIRED)
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 REQUIRED COMPONENTS json)
find_package(OpenSSL 3 REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(CURL REQUIRED)
find_library(HTTPLIB_LIBRARY cpp-httplib REQUIRED)
find_library(YAML_LIBRARY yaml REQUIRED)

# Each layer is a folder under src/ and may include only the layers it names here, and theirs.
stowage_layer(base fmt::fmt absl::flat_hash_map absl::flat_hash_set absl::inlined_vector absl::strings absl::time)
stowage_layer(model stowage_base)
stowage_layer(cluster stowage_model)
stowage_layer(scheduler stowage_cluster)
stowage_layer(autoscaler stowage_scheduler)
stowage_layer(workloads stowage_cluster)
stowage_layer(codec stowage_cluster Boost::json ${YAML_LIBRARY})
stowage_layer(sim stowage_autoscaler stowage_workloads stowage_codec)
stowage_layer(report stowage_sim)
stowage_layer(plan stowage_report)
stowage_layer(page stowage_report)
stowage_layer(net fmt::fmt Boost::headers OpenSSL::SSL)
stowage_layer(apiserver stowage_page stowage_net SQLite::SQLite3)
stowage_layer(client stowage_codec)
stowage_layer(kube stowage_codec CURL::libcurl)
stowage_layer(cloud stowage_kube stowage_sim)
stowage_layer(live stowage_cloud ${HTTPLIB_LIBRARY})
stowage_layer(cli stowage_plan stowage_apiserver stowage_client stowage_live)

# The fast path's loops are written for the vectoriser. Neither option changes a result.
target_compile_options(stowage_scheduler PRIVATE -fno-trapping-math
                       $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)

add_executable(stowage src/main.cpp)
target_link_libraries(stowage PRIVATE stowage_cli)
target_compile_definitions(stowage_cli PRIVATE STOWAGE_VERSION="${PROJECT_VERSION}")

include(cmake/install.cmake)

if(STOWAGE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
  add_subdirectory(fuzz)
endif()
