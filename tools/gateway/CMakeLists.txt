# gRPC's packages would cache this as true, and so change the flags of every other folder.
set(THREADS_HAVE_PTHREAD_ARG FALSE)
find_package(CLI11 REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(prometheus-cpp REQUIRED)
find_package(spdlog REQUIRED)

# The libraries move the bytes, so optimising this folder would only slow the build.
add_compile_options(-O0)
# gRPC and Abseil come built without TSan, and their headers do not link under it.
if(SEALANT_SANITIZE STREQUAL "thread")
  add_compile_options(-fno-sanitize=thread)
endif()

set(generated proving.pb.cc proving.pb.h proving.grpc.pb.cc proving.grpc.pb.h)
add_custom_command(
  OUTPUT ${generated}
  COMMAND protobuf::protoc --proto_path=${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=. --grpc_out=.
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> proving.proto
  DEPENDS proving.proto)
add_library(sealant_gateway_wire STATIC ${generated})
target_include_directories(sealant_gateway_wire SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(sealant_gateway_wire PUBLIC GRPC_USE_PROTO_LITE)
target_link_libraries(sealant_gateway_wire PUBLIC protobuf::libprotobuf-lite gRPC::grpc++)

add_executable(sealant-gateway
  intake.cpp jobs.cpp listener.cpp log.cpp main.cpp network.cpp options.cpp reports.cpp request.cpp
  service.cpp)
sealant_expose(sealant-gateway tools/gateway)
sealant_warnings(sealant-gateway)
target_link_libraries(sealant-gateway PRIVATE
  sealant_client_core sealant_filecoin_facts sealant_gateway_wire sealant_metrics sealant_version
  CLI11::CLI11 prometheus-cpp::core spdlog::spdlog)
target_link_options(sealant-gateway PRIVATE LINKER:--as-needed)
