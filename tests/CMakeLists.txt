find_package(Catch2 3 REQUIRED)
include(Catch)

sealant_library(sealant_test_support
  EXPOSE tests/support
  SOURCES support/files.cpp
  PUBLIC Catch2::Catch2)

set_source_files_properties(support/files.cpp PROPERTIES
  COMPILE_DEFINITIONS SEALANT_DEFAULT_TEST_DATA="${PROJECT_SOURCE_DIR}/../shared/data")

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
