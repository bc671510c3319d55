// What preparing needs to know of a circuit: its rows a * b = c.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "prover/cpu/steps.h"
#include "prover/srs.h"

namespace sealant::prover::prepared {

/// Variables are numbered inputs first, so the constant one is variable 0.
struct Term {
  std::uint32_t variable;
  Fr coefficient;
};

/// A variable may have several terms in a side.
struct Row {
  std::uint32_t number;
  std::span<const Term> a;
  std::span<const Term> b;
  std::span<const Term> c;
};

using RowSink = std::function<void(const Row&)>;

struct CircuitRows {
  SrsSizes sizes;
  std::uint32_t rows = 0;
  /// The rows come in so many stretches, each in order. Many threads can visit them at once.
  std::size_t stretches = 0;
  std::function<void(std::size_t stretch, const RowSink&)> visit;
};

/// Called between short steps, with the share of a task that is done. It may wait, or throw.
using Checkpoint = std::function<void(double done)>;

/// For work on the CPU that counts no progress.
inline cpu::Steps steps_at(const Checkpoint& checkpoint) {
  return cpu::Steps([checkpoint] {
    checkpoint(0);
    return true;
  });
}

}  // namespace sealant::prover::prepared
