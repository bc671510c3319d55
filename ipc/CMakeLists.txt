find_package(flatbuffers REQUIRED)

# The witness encoding and a proof's statement: all that the prover may use of this folder.
sealant_library(sealant_witness
  EXPOSE ipc/defaults.h ipc/statement.h ipc/witness
  SOURCES statement.cpp witness/blocks.cpp witness/file.cpp witness/scalar.cpp witness/view.cpp
          witness/writer.cpp
  PUBLIC sealant_base)

add_custom_command(
  OUTPUT control_generated.h
  COMMAND flatbuffers::flatc --cpp --cpp-std c++17 --scoped-enums
          ${CMAKE_CURRENT_SOURCE_DIR}/schema/control.fbs
  DEPENDS schema/control.fbs)

# Control messages and segments: what both ends of a connection need.
sealant_library(sealant_control
  EXPOSE ipc/control ipc/priority.h ipc/queue/layout.h ipc/runtime_dir.h
         ipc/sealed_file.h ipc/segment.h
  SOURCES control/channel.cpp control/messages.cpp control_generated.h priority.cpp runtime_dir.cpp
          sealed_file.cpp segment.cpp
  PUBLIC sealant_witness
  PRIVATE flatbuffers::flatbuffers)
target_include_directories(sealant_control SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# The client, for the project's own programs.
sealant_library(sealant_client_core
  EXPOSE ipc/client
  SOURCES client/attempt.cpp client/client.cpp client/connection.cpp client/heartbeat.cpp
          client/proof_collector.cpp
  PUBLIC sealant_control)

# The client, for everyone else: libsealant.so.
add_library(sealant_client SHARED client/c_api.cpp)
add_library(sealant::client ALIAS sealant_client)
sealant_warnings(sealant_client)
target_sources(sealant_client PUBLIC FILE_SET HEADERS BASE_DIRS client/include
  FILES client/include/sealant/client.h client/include/sealant/client.hpp)
target_link_libraries(sealant_client PRIVATE sealant_client_core)
set(symbols ${CMAKE_CURRENT_SOURCE_DIR}/client/symbols.map)
target_link_options(sealant_client PRIVATE LINKER:--version-script=${symbols} LINKER:--as-needed)
set_target_properties(sealant_client PROPERTIES
  OUTPUT_NAME sealant EXPORT_NAME client SOVERSION 1 VERSION 1.1.0 LINK_DEPENDS ${symbols}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# The client has a C ABI, so with a C++ runtime of its own it loads beside any other.
include(CheckLinkerFlag)
set(own_runtime -static-libstdc++ -static-libgcc)
check_linker_flag(CXX "${own_runtime}" SEALANT_HAS_STATIC_RUNTIME)
if(SEALANT_HAS_STATIC_RUNTIME)
  target_link_options(sealant_client PRIVATE ${own_runtime})
endif()

if(SEALANT_CLIENT_ONLY)
  return()
endif()

find_package(nlohmann_json 3 REQUIRED)
find_package(prometheus-cpp REQUIRED)

# All three channels.
sealant_library(sealant_ipc
  EXPOSE ipc/queue
  SOURCES queue/reader.cpp queue/snapshot.cpp queue/writer.cpp
  PUBLIC sealant_control sealant_boost
  PRIVATE nlohmann_json::nlohmann_json)

sealant_library(sealant_metrics
  EXPOSE ipc/metrics
  SOURCES metrics/metrics.cpp
  PUBLIC sealant_ipc
  PRIVATE prometheus-cpp::pull)

# Off the proving path, and slow to optimise.
set_source_files_properties(control/messages.cpp metrics/metrics.cpp queue/reader.cpp
  PROPERTIES COMPILE_OPTIONS -O1)
