// What goes wrong with a file.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace sealant::io {

/// `what()` names the file, the cause and the remedy.
class FileError : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    unreadable,        ///< The system refused a read, or this is no regular file open for reading.
    truncated,         ///< The file ends before its layout does.
    corrupt,           ///< The bytes are not what the format allows.
    cancelled,         ///< A progress callback returned false.
    fallback_refused,  ///< io_uring is required and unusable.
  };

  FileError(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  [[nodiscard]] Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace sealant::io
