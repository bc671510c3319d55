pkg_check_modules(zlib-ng REQUIRED IMPORTED_TARGET zlib-ng)

sealant_library(sealant_prover
  EXPOSE prover
  SOURCES
    decode.cpp field.cpp formats.cpp groth16.cpp group.cpp host_memory.cpp parallel.cpp params_file.cpp
    partition.cpp srs.cpp values.cpp
    bases/files.cpp bases/pieces.cpp bases/read_plan.cpp bases/selection.cpp bases/store.cpp
    cpu/backend.cpp cpu/buckets.cpp cpu/msm.cpp cpu/platform.cpp cpu/quotient.cpp
    prepared/bit_rows.cpp prepared/check.cpp prepared/file.cpp prepared/fold.cpp
    prepared/point_work.cpp prepared/prepare.cpp prepared/split_radix.cpp prepared/stages.cpp
    setup/blueprint.cpp setup/circuit.cpp setup/emitter.cpp setup/known_transforms.cpp
    setup/output_file.cpp
    setup/params_file.cpp setup/points.cpp setup/polynomials.cpp setup/scalar_file.cpp
    setup/setup.cpp setup/skewed.cpp setup/synthetic.cpp
  PUBLIC sealant_io sealant_witness PkgConfig::blst
  PRIVATE TBB::tbb Threads::Threads PkgConfig::zlib-ng)

add_subdirectory(filecoin)
