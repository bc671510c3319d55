find_path(BOOST_INCLUDE_DIR boost/interprocess/mapped_region.hpp REQUIRED)
add_library(sealant_boost INTERFACE)
target_include_directories(sealant_boost SYSTEM INTERFACE ${BOOST_INCLUDE_DIR})

# The error type, text and system calls: what every other library may use.
sealant_library(sealant_base
  EXPOSE io/base
  SOURCES error.cpp json.cpp system.cpp text.cpp units.cpp
  PUBLIC Threads::Threads
  PRIVATE sealant_boost)
