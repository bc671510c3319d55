sealant_test(test_ipc
  SOURCES client_test.cpp control_test.cpp queue_test.cpp samples_test.cpp support.cpp
          witness_test.cpp
  LIBRARIES sealant_client sealant_client_core sealant_metrics PkgConfig::blst)
sealant_expose(test_ipc tests/ipc)
set_source_files_properties(samples_test.cpp PROPERTIES
  COMPILE_DEFINITIONS SEALANT_VECTORS="${CMAKE_CURRENT_SOURCE_DIR}/vectors")

add_executable(example_c ${PROJECT_SOURCE_DIR}/ipc/client/examples/prove.c)
add_executable(example_cpp ${PROJECT_SOURCE_DIR}/ipc/client/examples/prove.cpp)
foreach(example example_c example_cpp)
  sealant_warnings(${example})
  target_link_libraries(${example} PRIVATE sealant::client)
  # The oldest standards that the public headers serve.
  set_target_properties(${example} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF CXX_STANDARD 17)
endforeach()

add_executable(c_api_call c_api_call.cpp)
sealant_warnings(c_api_call)
target_link_libraries(c_api_call PRIVATE sealant::client sealant_filecoin)

# tests/rust/run runs the same with the Rust client.
sealant_test(test_scenarios SOURCES scenarios_test.cpp stage.cpp LIBRARIES sealant_ipc)
sealant_expose(test_scenarios tests/ipc)
target_compile_definitions(test_scenarios PRIVATE
  SEALANT_VECTORS="${CMAKE_CURRENT_SOURCE_DIR}/vectors" SEALANT_C_EXAMPLE="$<TARGET_FILE:example_c>")
add_dependencies(test_scenarios example_c)

foreach(script cli compatibility inspect prometheus promtool prove released_client runtime_dir
               terminal)
  sealant_script_test(ipc_${script} ${script}_test.sh)
endforeach()
