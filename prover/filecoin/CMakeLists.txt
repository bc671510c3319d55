# Needs no arithmetic, so that clients can link it too.
sealant_library(sealant_filecoin_facts
  EXPOSE prover/filecoin/facts.h prover/filecoin/parameter_files.inc
  SOURCES facts.cpp
  PUBLIC sealant_witness)

find_package(nlohmann_json 3 REQUIRED)
find_package(simdjson REQUIRED)
find_package(simdutf REQUIRED)
pkg_check_modules(libsodium REQUIRED IMPORTED_TARGET libsodium)

# Vanilla proofs to witnesses.
sealant_library(sealant_filecoin
  EXPOSE prover/filecoin
  SOURCES
    circuit_rows.cpp generator.cpp plan.cpp synthesis.cpp
    hash/hashes.cpp hash/scalars.cpp hash/simd.cpp hash/poseidon_constants.cpp
    system/structure.cpp
    testing/digest.cpp testing/fabricate.cpp testing/lazy_tree.cpp testing/placement.cpp
    testing/test_parameters.cpp
    vanilla/bincode.cpp vanilla/challenges.cpp vanilla/check.cpp vanilla/commit_phase1.cpp
    vanilla/commit_phase1_writer.cpp vanilla/file.cpp vanilla/json.cpp vanilla/outline.cpp
    vanilla/proofs.cpp vanilla/public_values.cpp vanilla/tree.cpp
  PUBLIC sealant_filecoin_facts sealant_prover
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::libsodium simdjson::simdjson simdutf::simdutf)
set_source_files_properties(hash/simd.cpp PROPERTIES COMPILE_OPTIONS "-mavx512f;-mavx512ifma")
# GCC 14 finds a false overrun where it inlines the copy of a vector of one term.
set_source_files_properties(circuit_rows.cpp plan.cpp testing/test_parameters.cpp
  PROPERTIES COMPILE_OPTIONS -Wno-array-bounds)
# Off the proving path, and slow to optimise.
set_source_files_properties(vanilla/commit_phase1_writer.cpp vanilla/file.cpp
  PROPERTIES COMPILE_OPTIONS -O1)
