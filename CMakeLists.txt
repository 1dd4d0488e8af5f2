cmake_minimum_required(VERSION 3.25)
project(stowage VERSION 0.1.0 LANGUAGES CXX)

option(STOWAGE_TESTS "Build the tests and benchmarks" OFF)
option(STOWAGE_WERROR "Treat compiler warnings as errors" OFF)
option(STOWAGE_CHECKS "Evaluate each STOWAGE_CHECK" OFF)
option(STOWAGE_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

include(cmake/toolchain.cmake)
include(cmake/layers.cmake)
include(cmake/embedded_files.cmake)

find_package(absl REQUIRED)
find_package(fmt REQUIRED)
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 REQUIRED COMPONENTS json)
find_package(OpenSSL 3 REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(CURL REQUIRED)
find_package(Protobuf REQUIRED)
find_library(PROMETHEUS_LIBRARY prometheus-cpp-core REQUIRED)
find_library(RE2_LIBRARY re2 REQUIRED)
find_library(YAML_LIBRARY yaml REQUIRED)

# A unity build compiles each of these bundles as one file, so that the library headers and templates that its layers
# share are compiled once. -O1 halves the optimiser's time, and is for what mostly waits for a person or a network.
# GCC stops inlining once a file has grown by 40%, which leaves even one-line accessors as calls in a bundle.
set(inline_more $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=200>)
stowage_bundle(core LAYERS base cel model state scheduler RELEASE_OPTIONS ${inline_more})
stowage_bundle(autoscaling LAYERS nodepools weights clusterautoscaler karpenter engine explain
               RELEASE_OPTIONS ${inline_more})
stowage_bundle(formats LAYERS yamljson csv apimachinery codec poolfiles manifest RELEASE_OPTIONS ${inline_more})
stowage_bundle(simulation LAYERS controllers sim planner verify shadow cost savings RELEASE_OPTIONS ${inline_more})
stowage_bundle(servers LAYERS http apiserver kubeclient cloudprovider live RELEASE_OPTIONS -O1)
stowage_bundle(commands LAYERS printers htmlreport cli RELEASE_OPTIONS -O1)

# A layer is a folder under src/. It may include only those that it names here: scripts/check_layers.py checks that.
stowage_layer(base LIBRARIES fmt::fmt Boost::json absl::btree absl::flat_hash_map absl::flat_hash_set
              absl::inlined_vector absl::strings absl::time)
stowage_layer(cel USES base LIBRARIES ${RE2_LIBRARY})
stowage_layer(model USES base)
stowage_layer(state USES base cel model)

# The engine.
stowage_layer(scheduler USES base model state)
stowage_layer(nodepools USES base model state scheduler LIBRARIES ${RE2_LIBRARY})
stowage_layer(weights USES base model state nodepools)
stowage_layer(clusterautoscaler USES base model state nodepools)
stowage_layer(karpenter USES base model state scheduler nodepools)
stowage_layer(engine USES state scheduler nodepools weights clusterautoscaler karpenter)
stowage_layer(explain USES base model state scheduler nodepools weights clusterautoscaler karpenter)

# Input and output formats.
stowage_layer(yamljson USES base LIBRARIES ${YAML_LIBRARY})
stowage_layer(csv USES base model yamljson)
stowage_layer(apimachinery USES base cel model yamljson)
stowage_layer(codec USES base model state yamljson apimachinery)
stowage_layer(poolfiles USES base model state yamljson codec)
stowage_layer(manifest USES base model state yamljson csv apimachinery codec poolfiles)

# Simulation.
stowage_layer(controllers USES base model state)
stowage_layer(sim USES base model state scheduler nodepools karpenter engine explain yamljson codec manifest controllers)
stowage_layer(planner USES base model state scheduler nodepools manifest controllers sim)
stowage_layer(verify USES base model state scheduler nodepools karpenter explain controllers sim)
stowage_layer(shadow USES base model state scheduler nodepools clusterautoscaler karpenter explain codec sim verify)
stowage_layer(cost USES base model state nodepools csv codec manifest sim)
stowage_layer(savings USES base model state nodepools apimachinery codec controllers sim cost)
stowage_layer(printers USES base model state explain yamljson apimachinery codec manifest sim planner verify cost
              savings)
stowage_layer(htmlreport USES base model state nodepools codec sim cost savings printers)
add_dependencies(${htmlreport_target} web_page)

# Servers and clients.
stowage_layer(http USES base LIBRARIES Boost::headers OpenSSL::SSL CURL::libcurl)
stowage_layer(apiserver USES base model state yamljson apimachinery codec manifest controllers sim http LIBRARIES
              SQLite::SQLite3)
stowage_layer(kubeclient USES base yamljson http)
stowage_layer(cloudprovider USES base model state nodepools yamljson apimachinery codec controllers http kubeclient)
stowage_layer(live USES base model state scheduler nodepools weights engine yamljson apimachinery codec manifest http
              kubeclient cloudprovider shadow LIBRARIES ${PROMETHEUS_LIBRARY})

stowage_layer(cli USES base model nodepools yamljson csv apimachinery codec manifest controllers sim planner printers
              verify cost savings htmlreport http apiserver kubeclient live)

# The messages of the externalgrpc provider. Generated code is spared our warnings.
set(messages ${PROJECT_BINARY_DIR}/generated/cloudprovider/externalgrpc/externalgrpc.pb)
add_custom_command(OUTPUT ${messages}.cc ${messages}.h VERBATIM
                   COMMAND protobuf::protoc -I src --cpp_out=${PROJECT_BINARY_DIR}/generated
                           src/cloudprovider/externalgrpc/externalgrpc.proto
                   DEPENDS src/cloudprovider/externalgrpc/externalgrpc.proto WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_library(externalgrpc_messages STATIC ${messages}.cc)
set_target_properties(externalgrpc_messages PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(externalgrpc_messages SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/generated)
target_compile_options(externalgrpc_messages PRIVATE -w -O0)
target_link_libraries(externalgrpc_messages PUBLIC protobuf::libprotobuf-lite)
target_link_libraries(${cloudprovider_target} PUBLIC externalgrpc_messages)

# The fast path's loops are written for the vectoriser. Neither option changes a result.
target_compile_options(${scheduler_target} PRIVATE $<$<CONFIG:Release>:-fno-trapping-math>
                       $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:-fvect-cost-model=dynamic>)

add_executable(stowage src/main.cpp)
target_link_libraries(stowage PRIVATE stowage_cli)
stowage_link_lowest_first(stowage)
# tcmalloc takes a tenth off a large run. AddressSanitizer has its own allocator.
if(NOT STOWAGE_SANITIZE)
  find_library(TCMALLOC_LIBRARY NAMES libtcmalloc_minimal.a tcmalloc_minimal REQUIRED)
  target_link_libraries(stowage PRIVATE ${TCMALLOC_LIBRARY})
  target_compile_definitions(stowage PRIVATE STOWAGE_TCMALLOC)
endif()
target_compile_definitions(${cli_target} PRIVATE STOWAGE_VERSION="${PROJECT_VERSION}")

include(cmake/install.cmake)
include(cmake/dist.cmake)

if(STOWAGE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
  add_subdirectory(fuzz)
endif()
