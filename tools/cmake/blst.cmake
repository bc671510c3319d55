# blst, built so that it chooses its code when it runs: with ADX where the CPU has that, and without
# on older ones. conda-forge's library has only the first kind. cargo fetches the makers' source.
set(blst_version 0.3.16) # As libblst-headers in environment.yml.
set(blst_folder ${PROJECT_BINARY_DIR}/blst-${blst_version})
set(blst_source ${blst_folder}/vendor/blst/blst)

if(NOT EXISTS ${blst_folder}/fetched)
  find_program(CARGO cargo REQUIRED)
  file(WRITE ${blst_folder}/src/lib.rs "")
  file(WRITE ${blst_folder}/Cargo.toml "[workspace]
[package]
name = 'fetch-blst'
version = '0.0.0'
edition = '2021'
[dependencies]
blst = '=${blst_version}'
")
  execute_process(COMMAND ${CARGO} vendor --quiet --respect-source-config
    WORKING_DIRECTORY ${blst_folder} OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  file(TOUCH ${blst_folder}/fetched)
endif()

enable_language(ASM)
find_path(BLST_INCLUDE_DIR blst.h REQUIRED)
add_library(sealant_blst STATIC ${blst_source}/src/server.c ${blst_source}/build/assembly.S)
target_include_directories(sealant_blst SYSTEM INTERFACE ${BLST_INCLUDE_DIR})
target_compile_definitions(sealant_blst PRIVATE __BLST_PORTABLE__)
# The flags of blst's own build.sh.
target_compile_options(sealant_blst PRIVATE -O2 -fno-builtin -mno-avx -fno-sanitize=all)
add_library(PkgConfig::blst ALIAS sealant_blst)
