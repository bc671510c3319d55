set(source ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
add_custom_target(sealant_version_source
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${source}
    -DNUMBER=${PROJECT_VERSION} -DARCHITECTURES=${SEALANT_GPU_CODE}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/write.cmake
  BYPRODUCTS ${source}
  COMMENT "Reading the commit"
  VERBATIM)

sealant_library(sealant_version SOURCES ${source} PUBLIC sealant_base)
add_dependencies(sealant_version sealant_version_source)
