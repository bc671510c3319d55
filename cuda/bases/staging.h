// Bases that are not resident, on their way to the card while the chunk before them is added.
#pragma once

#include <array>

#include "cuda/bases/bases.h"
#include "cuda/bases/uploader.h"

namespace sealant::cuda {

class Staging {
 public:
  void reset() { requested_ = awaited_ = 0; }
  /// Brings a chunk's bases to `target`, once the work queued so far has left it. At most two
  /// requests are open.
  void request(Stepper& stepper, bool fp64, const Terms& terms, const Bases& bases, Chunk chunk,
               std::byte* target);
  /// Holds later work back until the oldest open request is complete.
  void await(Stepper& stepper);

 private:
  struct Request {
    Uploader* uploader = nullptr;
    Upload upload;
    Event staged;  ///< Without an uploader.
  };

  std::array<Request, 2> requests_;
  Event target_free_;
  u32 requested_ = 0;
  u32 awaited_ = 0;
};

}  // namespace sealant::cuda
