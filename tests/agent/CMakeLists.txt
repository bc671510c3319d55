# sealantd on a machine whose faults the tests decide. It is never installed.
add_executable(sealantd_faulty faulty_agent.cpp)
target_link_libraries(sealantd_faulty PRIVATE sealant_agent)
target_compile_options(sealantd_faulty PRIVATE -O0)
sealant_expose(sealantd_faulty tests/filecoin/repeated_porep.h)

set(policy_tests
  config_test.cpp memory_plan_test.cpp policy_test.cpp preparing_policy_test.cpp simulation_test.cpp)
sealant_test(test_agent_policy
  SOURCES ${policy_tests} simulation.cpp
  LIBRARIES sealant_agent sealant_cuda)
sealant_expose(test_agent_policy tests/agent)
set_source_files_properties(config_test.cpp PROPERTIES
  COMPILE_DEFINITIONS SEALANT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_source_files_properties(simulation.cpp PROPERTIES COMPILE_OPTIONS -O1)

# Runs the programs beside a test. SEALANT_TEST_BACKEND=cuda has them prove on the GPU.
add_library(sealant_agent_harness STATIC harness.cpp process.cpp vanilla_fixture.cpp)
target_link_libraries(sealant_agent_harness PUBLIC
  sealant_client sealant_client_core sealant_filecoin sealant_metrics sealant_prover_suite)
target_compile_options(sealant_agent_harness PRIVATE -O0)
sealant_expose(sealant_agent_harness tests/agent agent/limits.h)

file(GLOB agent_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(REMOVE_ITEM agent_tests ${policy_tests})
sealant_test(test_agent SOURCES ${agent_tests} LIBRARIES sealant_agent_harness)
add_dependencies(test_agent sealant sealantd sealantd_faulty)
