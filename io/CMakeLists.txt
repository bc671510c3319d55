add_library(sealant_io INTERFACE)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/sealant_io)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/io ${PROJECT_BINARY_DIR}/include/sealant_io/io SYMBOLIC)
target_include_directories(sealant_io INTERFACE ${PROJECT_BINARY_DIR}/include/sealant_io)
