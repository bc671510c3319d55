cmake_minimum_required(VERSION 3.25)
project(sealant VERSION 0.1.0 LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
  set(is_subproject OFF)
else()
  set(is_subproject ON)
endif()

option(SEALANT_CLIENT_ONLY "Build only the client library" ${is_subproject})
option(SEALANT_CUDA "Build the GPU back end" OFF)
option(SEALANT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SEALANT_WERROR "Treat compiler warnings as errors" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(tools/cmake/targets.cmake)

find_package(Threads REQUIRED)
add_subdirectory(ipc)
if(SEALANT_CLIENT_ONLY)
  add_subdirectory(tools/package)
  return()
endif()

find_package(PkgConfig REQUIRED)
find_package(TBB REQUIRED)
pkg_check_modules(blst REQUIRED IMPORTED_TARGET blst)

foreach(folder io prover cuda tools/version tools/doctor agent tools tools/package)
  add_subdirectory(${folder})
endforeach()

if(SEALANT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
