option(SEALANT_FUZZ "Link the fuzz targets with libFuzzer; tests/fuzz/run sets it" OFF)

add_library(sealant_fuzz OBJECT fuzz.cpp)
target_link_libraries(sealant_fuzz PUBLIC sealant_filecoin sealant_ipc)

foreach(name control manifest params proof queue scalars vanilla witness)
  if(SEALANT_FUZZ)
    add_executable(fuzz_${name} ${name}.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    # Only compiled, so that they keep up with the code.
    add_library(fuzz_${name} OBJECT ${name}.cpp)
    target_compile_options(fuzz_${name} PRIVATE -O0)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE sealant_fuzz)
  sealant_warnings(fuzz_${name})
endforeach()
