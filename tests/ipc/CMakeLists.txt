sealant_test(test_ipc
  SOURCES client_test.cpp control_test.cpp queue_test.cpp samples_test.cpp support.cpp
          witness_test.cpp
  LIBRARIES sealant_client sealant_client_core sealant_metrics PkgConfig::blst)
sealant_expose(test_ipc tests/ipc)
set_source_files_properties(samples_test.cpp PROPERTIES
  COMPILE_DEFINITIONS SEALANT_VECTORS="${CMAKE_CURRENT_SOURCE_DIR}/vectors")
