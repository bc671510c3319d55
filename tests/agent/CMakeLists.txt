# sealantd on a machine whose faults the tests decide. It is never installed.
add_executable(sealantd_faulty faulty_agent.cpp)
target_link_libraries(sealantd_faulty PRIVATE sealant_agent)
target_compile_options(sealantd_faulty PRIVATE -O0)
# The host's two stages have no seam, so the linker puts the test's functions in front of them.
set(parse _ZN7sealant6prover14make_partitionERKNS0_8SrsSizesENS_7witness4ViewERKSt10shared_ptrIKNS0_9DensitiesEE)
set(assemble _ZN7sealant6prover8assembleERKNS0_12VerifyingKeyERKNS0_9QuerySumsERK7blst_frS9_)
target_compile_definitions(sealantd_faulty PRIVATE PARSE="${parse}" ASSEMBLE="${assemble}")
target_link_options(sealantd_faulty PRIVATE LINKER:--wrap=${parse},--wrap=${assemble})

sealant_test(test_agent_policy
  SOURCES config_test.cpp policy_test.cpp simulation.cpp simulation_test.cpp
  LIBRARIES sealant_agent)
sealant_expose(test_agent_policy tests/agent)
set_source_files_properties(config_test.cpp PROPERTIES
  COMPILE_DEFINITIONS SEALANT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_source_files_properties(simulation.cpp PROPERTIES COMPILE_OPTIONS -O1)

# Runs the programs beside it. SEALANT_TEST_BACKEND=cuda has them prove on the GPU.
sealant_test(test_agent
  SOURCES harness.cpp process.cpp clients_test.cpp failure_test.cpp machine_test.cpp
          proving_test.cpp scheduling_test.cpp service_test.cpp soak_test.cpp srs_test.cpp
  LIBRARIES sealant_client_core sealant_ipc sealant_prover_suite)
sealant_expose(test_agent tests/agent agent/limits.h)
add_dependencies(test_agent sealant sealantd sealantd_faulty)
