find_package(nlohmann_json 3 REQUIRED)

# It loops over whole witnesses, so it is optimised.
add_library(sealant_row_checker STATIC row_checker.cpp)
target_link_libraries(sealant_row_checker PUBLIC sealant_filecoin)

add_library(sealant_digests_test OBJECT digests_test.cpp)
target_link_libraries(sealant_digests_test PUBLIC sealant_filecoin sealant_test_support)
target_compile_options(sealant_digests_test PRIVATE -O0)
target_compile_definitions(sealant_digests_test PRIVATE
  SEALANT_DIGESTS="${CMAKE_CURRENT_SOURCE_DIR}/digests.txt")

sealant_test(test_filecoin
  SOURCES bad_input_test.cpp formats_test.cpp simd_test.cpp memory_test.cpp outline_test.cpp
    witness_test.cpp
  LIBRARIES sealant_digests_test sealant_row_checker nlohmann_json::nlohmann_json)
sealant_expose(test_filecoin tests/filecoin/repeated_porep.h)

add_executable(repeated_porep repeated_porep.cpp)
target_link_libraries(repeated_porep PRIVATE sealant_filecoin)
sealant_expose(repeated_porep tests/filecoin/repeated_porep.h)

# The code for AVX-512 on any processor: this object stands in for the library's own.
add_library(sealant_emulated_simd OBJECT ${PROJECT_SOURCE_DIR}/prover/filecoin/hash/simd.cpp)
target_link_libraries(sealant_emulated_simd PRIVATE sealant_filecoin)
target_compile_definitions(sealant_emulated_simd PRIVATE SEALANT_EMULATED_SIMD)
target_compile_options(sealant_emulated_simd PRIVATE -Wno-psabi)
add_executable(test_filecoin_simd bad_input_test.cpp simd_test.cpp)
target_compile_options(test_filecoin_simd PRIVATE -O0)
target_link_libraries(test_filecoin_simd PRIVATE
  sealant_emulated_simd sealant_digests_test nlohmann_json::nlohmann_json Catch2::Catch2WithMain)
catch_discover_tests(test_filecoin_simd DISCOVERY_MODE PRE_TEST TEST_SPEC [simd]
  TEST_PREFIX "Emulated AVX-512: " PROPERTIES TIMEOUT ${sealant_test_seconds})

sealant_script_test(filecoin_commands commands_test.sh)
sealant_script_test(filecoin_files files_test.sh)
