#pragma once

#include <stop_token>

#include "io/base/error.h"

namespace sealant::filecoin {

inline void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Error(Code::cancelled, "The job was cancelled.");
}

}  // namespace sealant::filecoin
