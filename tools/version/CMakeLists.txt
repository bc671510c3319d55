set(architectures)
if(SEALANT_CUDA)
  foreach(entry IN LISTS CMAKE_CUDA_ARCHITECTURES)
    if(NOT entry MATCHES "^([0-9]+[a-z]?)(-real|-virtual)?$")
      list(APPEND architectures ${entry})
      continue()
    endif()
    if(NOT CMAKE_MATCH_2 STREQUAL "-virtual")
      list(APPEND architectures sm_${CMAKE_MATCH_1})
    endif()
    if(NOT CMAKE_MATCH_2 STREQUAL "-real")
      list(APPEND architectures compute_${CMAKE_MATCH_1})
    endif()
  endforeach()
endif()
list(JOIN architectures " " architectures)

set(source ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
add_custom_target(sealant_version_source
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${source}
    -DNUMBER=${PROJECT_VERSION} -DARCHITECTURES=${architectures}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/write.cmake
  BYPRODUCTS ${source}
  COMMENT "Reading the commit"
  VERBATIM)

sealant_library(sealant_version EXPOSE tools/version/version.h SOURCES ${source})
add_dependencies(sealant_version sealant_version_source)
