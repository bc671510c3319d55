pkg_check_modules(liburing REQUIRED IMPORTED_TARGET liburing)
pkg_check_modules(libsodium REQUIRED IMPORTED_TARGET libsodium)
find_package(nlohmann_json 3 REQUIRED)

sealant_library(sealant_io
  EXPOSE io/digest.h io/direct.h io/file.h io/host.h io/page_cache.h io/params_layout.h
         io/queries.h io/reader.h io/transfer.h io/uring.h
  SOURCES digest.cpp file.cpp host.cpp page_cache.cpp params_layout.cpp reader.cpp transfer.cpp
          uring.cpp
  PUBLIC sealant_base
  PRIVATE PkgConfig::liburing PkgConfig::libsodium nlohmann_json::nlohmann_json Threads::Threads)
