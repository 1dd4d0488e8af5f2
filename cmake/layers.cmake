# Makes src/NAME the library stowage_NAME, linked to the remaining arguments.
function(stowage_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cpp)
  set(scope INTERFACE)
  if(sources)
    set(scope PUBLIC)
    add_library(stowage_${name} STATIC ${sources})
  else()
    add_library(stowage_${name} INTERFACE)
  endif()
  target_include_directories(stowage_${name} ${scope} ${PROJECT_SOURCE_DIR}/src ${PROJECT_BINARY_DIR}/generated)
  target_link_libraries(stowage_${name} ${scope} ${ARGN})
endfunction()

# Turns each file of data/ into a raw string literal, so that the program needs no files beside it:
#   constexpr std::string_view kText =
#   #include "data/machine-types.csv.inc"
#       ;
file(GLOB data_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/data/*)
list(FILTER data_files EXCLUDE REGEX "\\.md$")
foreach(path ${data_files})
  get_filename_component(name ${path} NAME)
  file(READ ${path} text)
  file(WRITE ${PROJECT_BINARY_DIR}/generated/data/${name}.new "R\"stowage(${text})stowage\"\n")
  file(COPY_FILE ${PROJECT_BINARY_DIR}/generated/data/${name}.new ${PROJECT_BINARY_DIR}/generated/data/${name}.inc
       ONLY_IF_DIFFERENT)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
endforeach()
