#include "prover/groth16.h"

#include <algorithm>
#include <format>
#include <vector>

#include "prover/cpu/msm.h"
#include "prover/field.h"
#include "prover/group.h"
#include "prover/parallel.h"
#include "prover/side_by_side.h"
#include "prover/values.h"

namespace sealant::prover {
namespace {

using witness::Vector;

constexpr std::size_t kBOffset = 48;
constexpr std::size_t kCOffset = 144;

/// ic[0] + inputs[0] * ic[1] + ...
G1 input_sum(std::span<const G1Affine> ic, std::span<const Fr> inputs) {
  // Most inputs are numbers of nodes. In one sum with the others, a few cores would have them all.
  constexpr unsigned kShortBits = 64;
  const cpu::Steps steps;
  cpu::Msm<G1Affine> of_short(steps);
  cpu::Msm<G1Affine> of_long(steps);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const cpu::SignedScalar scalar(inputs[i]);
    (scalar.bits() <= kShortBits ? of_short : of_long).add(scalar, ic[i + 1]);
  }
  return jacobian(ic[0]) + of_short.finish() + of_long.finish();
}

/// blst's loop does not take the identity.
blst_fp12 miller_loop(const G1Affine& p, const G2Affine& q) {
  blst_fp12 value = *blst_fp12_one();
  if (!is_identity(p) && !is_identity(q)) blst_miller_loop(&value, &q, &p);
  return value;
}

/// Throws the first fault among one range of aux values and of rows.
void check_range(const witness::View& view, std::size_t begin, std::size_t end) {
  const auto read = [&](Vector vector) {
    const std::size_t size = view.size(vector);
    return read_values(view, vector, std::min(begin, size), std::min(end, size));
  };
  read(Vector::aux);
  const std::vector<Fr> a = read(Vector::a);
  const std::vector<Fr> b = read(Vector::b);
  const std::vector<Fr> c = read(Vector::c);
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] * b[i] == c[i]) continue;
    throw Error(Code::witness_unsatisfied,
                std::format("the witness does not satisfy its circuit: a * b differs from c in row "
                            "{} of {}. Check the data it was made from, and make it again.",
                            begin + i, view.shape().rows));
  }
}

}  // namespace

Proof assemble(const VerifyingKey& vk, const QuerySums& sums, const Fr& r, const Fr& s) {
  if (!is_reduced(r) || !is_reduced(s)) {
    throw Error(Code::value_not_in_field,
                std::format("the blinding factor {} is not below the field's modulus. Pass a "
                            "reduced scalar in Montgomery form.",
                            is_reduced(r) ? 's' : 'r'));
  }
  if (is_identity(vk.delta_g1) || is_identity(vk.delta_g2)) {
    throw Error(Code::srs_corrupt,
                "the SRS's delta is the identity, so a proof would not hide its witness. Fetch the "
                "parameters again.");
  }
  // That r is zero is no secret: see rescale().
  const auto times_r = [&](const G1& point) { return r == kZero ? G1{} : r * point; };
  const G1 a = jacobian(vk.alpha_g1) + sums.a + times_r(jacobian(vk.delta_g1));
  const G2 b = jacobian(vk.beta_g2) + sums.b_g2 + (s * jacobian(vk.delta_g2));
  // s * a brings the term r * s * delta with it.
  const G1 c = (s * a) + times_r(jacobian(vk.beta_g1) + sums.b_g1) + sums.h_and_l;
  return {.a = affine(a), .b = affine(b), .c = affine(c)};
}

Proof rescale(const Proof& proof, const Fr& t) {
  return {.a = affine(inverse(t) * jacobian(proof.a)),
          .b = affine(t * jacobian(proof.b)),
          .c = proof.c};
}

bool verify(const VerifyingKey& vk, const Proof& proof, std::span<const Fr> inputs) {
  if (inputs.size() + 1 != vk.ic.size()) {
    throw Error(Code::malformed_input,
                std::format("the key takes {} public inputs, but {} were given. List them without "
                            "the leading one, and check that the key is this circuit's.",
                            std::ssize(vk.ic) - 1, inputs.size()));
  }
  if (!std::ranges::all_of(inputs, [](const Fr& input) { return is_reduced(input); })) return false;

  bool in_groups = false;
  blst_fp12 left;
  std::array<blst_fp12, 3> right;
  side_by_side({[&] { right[0] = miller_loop(affine(input_sum(vk.ic, inputs)), vk.gamma_g2); },
                [&] { right[1] = miller_loop(vk.alpha_g1, vk.beta_g2); },
                [&] { right[2] = miller_loop(proof.c, vk.delta_g2); },
                [&] { left = miller_loop(proof.a, proof.b); },
                [&] { in_groups = in_group(proof.a) && in_group(proof.b) && in_group(proof.c); }});
  blst_fp12_mul(right.data(), right.data(), &right[1]);
  blst_fp12_mul(right.data(), right.data(), &right[2]);
  return in_groups && blst_fp12_finalverify(&left, right.data());
}

ProofBytes compress(const Proof& proof) {
  ProofBytes bytes;
  blst_p1_affine_compress(bytes.data(), &proof.a);
  blst_p2_affine_compress(&bytes[kBOffset], &proof.b);
  blst_p1_affine_compress(&bytes[kCOffset], &proof.c);
  return bytes;
}

std::optional<Proof> decompress(const ProofBytes& bytes) {
  Proof proof;
  if (blst_p1_uncompress(&proof.a, bytes.data()) != BLST_SUCCESS ||
      blst_p2_uncompress(&proof.b, &bytes[kBOffset]) != BLST_SUCCESS ||
      blst_p1_uncompress(&proof.c, &bytes[kCOffset]) != BLST_SUCCESS) {
    return std::nullopt;
  }
  return proof;
}

std::optional<Error> find_witness_fault(const Partition& partition) {
  constexpr std::size_t kRange = 2 * std::size_t{witness::kMaxBlockValues};
  const witness::Shape& shape = partition.witness.shape();
  std::vector<std::optional<Error>> faults(divide_up(std::max(shape.rows, shape.aux), kRange));
  parallel_for(faults.size(), [&](std::size_t i) {
    try {
      check_range(partition.witness, i * kRange, (i + 1) * kRange);
    } catch (const Error& fault) {
      faults[i] = fault;
    }
  });
  const auto first = std::ranges::find_if(faults, &std::optional<Error>::has_value);
  return first != faults.end() ? *first : std::nullopt;
}

}  // namespace sealant::prover
