// The quotient h = (a * b - c) / (x^n - 1), in six number-theoretic transforms.
#pragma once

#include <cstdint>
#include <span>

#include "prover/cpu/steps.h"
#include "prover/field.h"
#include "prover/host_memory.h"

namespace sealant::prover::cpu {

/// On the coset where x^n is g^n, a * b equals h * (g^n - 1) + c. So a and b go to the coset and
/// their product comes back, while c needs only its coefficients.
///
/// Every transform uses the inverse root, so one table of twiddles serves all, and transforms into
/// bit-reversed order alternate with those out of it, so nothing is permuted. coefficient() undoes
/// what that does to the order, and applies all constant factors.
class Quotient {
 public:
  /// For a domain of 2^log_size points.
  explicit Quotient(unsigned log_size);

  [[nodiscard]] std::size_t size() const { return std::size_t{1} << log_size_; }

  /// Replaces `a` by the transform of a * b. Overwrites `b`.
  void multiply(const Steps& steps, std::span<Fr> a, std::span<Fr> b) const;
  /// Replaces `c` by its transform.
  void interpolate(const Steps& steps, std::span<Fr> c) const;
  /// h's coefficient of x^k, from those two transforms.
  [[nodiscard]] Fr coefficient(std::uint32_t k, std::span<const Fr> product,
                               std::span<const Fr> c) const;

  /// From a polynomial's values on the domain to n times those of x d/dx of it.
  void differentiate(const Steps& steps, std::span<Fr> values) const;

 private:
  void to_coset(const Steps& steps, std::span<Fr> values) const;
  void evaluate(const Steps& steps, std::span<Fr> values) const;

  unsigned log_size_;
  /// Powers of the inverse root in bit-reversed order: each block of a pass needs just one.
  HostArray<Fr> twiddles_;
  Fr c_factor_;     ///< 1 / (n * (g^n - 1))
  Powers shift_;    ///< g^k / n
  Powers unshift_;  ///< g^-k * c_factor_
};

}  // namespace sealant::prover::cpu
