# The program of `make dist`: the objects of `stowage`, linked with static libraries alone. packaging/pack.sh lists the
# libraries too, for their licences. glibc's warnings about this link are answered in packaging/static_runtime.cpp.
set(static ${PROJECT_BINARY_DIR}/static)  # filled by packaging/static-libraries.sh
set(CPACK_PACKAGE_CONTACT "The Stowage project" CACHE STRING "The Debian package's Maintainer field")

add_executable(stowage_static EXCLUDE_FROM_ALL packaging/static_runtime.cpp $<TARGET_OBJECTS:stowage>
               $<TARGET_OBJECTS:externalgrpc_messages>)
stowage_link_lowest_first(stowage_static)
set_target_properties(stowage_static PROPERTIES UNITY_BUILD OFF)
set_source_files_properties(packaging/static_runtime.cpp PROPERTIES OBJECT_DEPENDS ${static}/zoneinfo.tar
                            COMPILE_DEFINITIONS STOWAGE_ZONEINFO_TAR="${static}/zoneinfo.tar")

file(GLOB abseil /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/libabsl_*.a)
target_link_libraries(stowage_static PRIVATE ${static}/libcurl.a ${static}/libfmt.a ${static}/libprometheus-cpp-core.a
                      -Wl,--start-group ${abseil} -Wl,--end-group Boost::json nghttp2 protobuf-lite re2 sqlite3 ssl
                      crypto ${TCMALLOC_LIBRARY} yaml z)
# On Arm, the small global offset table that Debian's glibc was compiled for can overflow in a static PIE.
target_link_options(stowage_static PRIVATE $<IF:$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>,-static-pie,-static>
                    -Wl,-z,now -s)
