cmake_minimum_required(VERSION 3.25)
project(consumer CXX)
set(CMAKE_CXX_STANDARD 17)

if(SEALANT_URL)
  include(FetchContent)
  FetchContent_Declare(sealant GIT_REPOSITORY ${SEALANT_URL} GIT_TAG ${SEALANT_COMMIT})
  FetchContent_MakeAvailable(sealant)
else()
  find_package(sealant 0.1 REQUIRED)
endif()

add_executable(prove prove.cpp)
target_link_libraries(prove PRIVATE sealant::client)
