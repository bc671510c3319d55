// What preparing needs to know of a circuit: the side c of its rows a * b = c.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "prover/srs.h"

namespace sealant::prover::prepared {

/// Variables are numbered inputs first. One may have several terms in a row.
using TermSink =
    std::function<void(std::uint32_t row, std::uint32_t variable, const Fr& coefficient)>;

struct CircuitRows {
  SrsSizes sizes;
  std::uint32_t rows = 0;
  /// The rows come in so many stretches, which can be visited on many threads at once.
  std::size_t stretches = 0;
  std::function<void(std::size_t stretch, const TermSink&)> visit_c;
};

/// Called between short steps, with the share of a task that is done. It may wait, or throw.
using Checkpoint = std::function<void(double done)>;

}  // namespace sealant::prover::prepared
