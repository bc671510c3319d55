#include "io/base/error.h"

namespace sealant {

std::string_view name(Code code) {
  switch (code) {
    case Code::internal:
      return "internal";
    case Code::bad_argument:
      return "bad_argument";
    case Code::no_agent:
      return "no_agent";
    case Code::connection_lost:
      return "connection_lost";
    case Code::malformed_message:
      return "malformed_message";
    case Code::unsupported_version:
      return "unsupported_version";
    case Code::permission_denied:
      return "permission_denied";
    case Code::limit_exceeded:
      return "limit_exceeded";
    case Code::out_of_memory:
      return "out_of_memory";
    case Code::cancelled:
      return "cancelled";
    case Code::draining:
      return "draining";
    case Code::not_found:
      return "not_found";
    case Code::io_failed:
      return "io_failed";
    case Code::srs_truncated:
      return "srs_truncated";
    case Code::srs_corrupt:
      return "srs_corrupt";
    case Code::srs_mismatch:
      return "srs_mismatch";
    case Code::witness_malformed:
      return "witness_malformed";
    case Code::value_not_in_field:
      return "value_not_in_field";
    case Code::witness_unsatisfied:
      return "witness_unsatisfied";
    case Code::proof_check_failed:
      return "proof_check_failed";
    case Code::device_failed:
      return "device_failed";
    case Code::device_lost:
      return "device_lost";
    case Code::no_device:
      return "no_device";
    case Code::fallback_refused:
      return "fallback_refused";
    case Code::malformed_input:
      return "malformed_input";
    case Code::in_use:
      return "in_use";
    case Code::vanilla_invalid:
      return "vanilla_invalid";
  }
  return "unknown";
}

}  // namespace sealant
