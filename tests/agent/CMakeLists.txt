# sealantd on a machine whose faults the tests decide. It is never installed.
add_executable(sealantd_faulty faulty_agent.cpp)
target_link_libraries(sealantd_faulty PRIVATE sealant_agent)
target_compile_options(sealantd_faulty PRIVATE -O0)
sealant_expose(sealantd_faulty tests/filecoin/repeated_porep.h)

sealant_test(test_agent_policy
  SOURCES config_test.cpp policy_test.cpp simulation.cpp simulation_test.cpp
  LIBRARIES sealant_agent sealant_cuda)
sealant_expose(test_agent_policy tests/agent)
set_source_files_properties(config_test.cpp PROPERTIES
  COMPILE_DEFINITIONS SEALANT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_source_files_properties(simulation.cpp PROPERTIES COMPILE_OPTIONS -O1)

# Runs the programs beside it. SEALANT_TEST_BACKEND=cuda has them prove on the GPU.
sealant_test(test_agent
  SOURCES harness.cpp process.cpp clients_test.cpp failure_test.cpp machine_test.cpp
          prepared_test.cpp proving_test.cpp safeguards_test.cpp scheduling_test.cpp
          service_test.cpp soak_test.cpp srs_test.cpp vanilla_fixture.cpp vanilla_test.cpp
  LIBRARIES sealant_client sealant_client_core sealant_filecoin sealant_metrics
            sealant_prover_suite)
sealant_expose(test_agent tests/agent agent/limits.h)
add_dependencies(test_agent sealant sealantd sealantd_faulty)
