#include "prover/cpu/backend.h"

#include <algorithm>
#include <bit>
#include <format>
#include <new>
#include <optional>

#include "prover/cpu/quotient.h"
#include "prover/cpu/section_sum.h"
#include "prover/values.h"

namespace sealant::prover::cpu {
namespace {

using witness::Vector;

/// Scalars are made on all cores, this many at a time, and then dealt to the sums.
std::size_t chunk_values() { return thread_count() * witness::kMaxBlockValues; }

/// What is kept between proofs over one domain.
struct Workspace {
  explicit Workspace(std::uint32_t domain)
      : quotient(std::countr_zero(domain)), product(domain), side(domain) {}

  Quotient quotient;
  std::vector<Fr> product;  ///< a, then a * b.
  std::vector<Fr> side;     ///< b, then c.
  std::vector<SignedScalar> scalars;
};

/// The work on one partition.
class Proving {
 public:
  Proving(const Srs& srs, const Partition& partition, Feed& feed, Workspace& workspace)
      : srs_(srs), partition_(partition), feed_(feed), work_(workspace), steps_([&feed] {
          return feed.checkpoint();
        }) {}

  QuerySums run() {
    QuerySums sums;
    enter(Phase::witness_msm);
    l_.read_ahead();
    a_.read_ahead();
    b_g2_.read_ahead();
    if (partition_.needs_b_g1) b_g1_.read_ahead();
    add_inputs();
    add_aux();
    sums.a = a_.finish();
    sums.b_g1 = b_g1_.finish();
    sums.b_g2 = b_g2_.finish();
    sums.h_and_l = l_.finish();

    enter(Phase::ntt);
    h_.read_ahead();
    read_rows(Vector::a, work_.product);
    read_rows(Vector::b, work_.side);
    if (srs_.prepared) {
      add_quotient_by_rows();
    } else {
      add_quotient_by_coefficients();
    }
    sums.h_and_l = sums.h_and_l + h_.finish();
    return sums;
  }

 private:
  void enter(Phase phase) { announce(phase_ = phase); }

  void announce(Phase phase) {
    const Partition* partition = &partition_;
    feed_.entered(phase, {&partition, 1});
  }

  void on_disk_wait(bool waiting) {
    if (std::exchange(waiting_, waiting) != waiting) announce(waiting ? Phase::disk : phase_);
    if (waiting && !feed_.checkpoint())
      throw Steps::Stopped{};  // NOLINT(bugprone-std-exception-baseclass)
  }

  void add_to_b(const SignedScalar& scalar) {
    if (partition_.needs_b_g1) b_g1_.add(scalar);
    b_g2_.add(scalar);
  }

  void add_inputs() {
    for (std::size_t i = 0; i < partition_.inputs.size(); ++i) {
      const SignedScalar scalar(partition_.inputs[i]);
      if (srs_.prepared) l_.add(scalar);
      a_.add(scalar);
      if (bit_at(partition_.densities->b_input, i)) add_to_b(scalar);
    }
  }

  void add_aux() {
    const Densities& densities = *partition_.densities;
    for (auto blocks = partition_.witness.blocks(Vector::aux); !blocks.empty();) {
      const std::size_t first = blocks.front().first;
      const auto in_chunk = [&](const auto& block) { return block.first < first + chunk_; };
      const std::span chunk(blocks.begin(), std::ranges::partition_point(blocks, in_chunk));
      blocks = blocks.subspan(chunk.size());

      work_.scalars.resize(chunk.back().first + chunk.back().count - first);
      steps_.run(chunk.size(), work_.scalars.size() / chunk.size(), [&](std::size_t i) {
        std::vector<Fr> values(chunk[i].count);
        unpack(Vector::aux, chunk[i], values);
        std::ranges::transform(values, &work_.scalars[chunk[i].first - first],
                               [](const Fr& value) { return SignedScalar(value); });
      });
      for (std::size_t i = first; const SignedScalar& scalar : work_.scalars) {
        l_.add(scalar);
        if (bit_at(densities.a_aux, i)) a_.add(scalar);
        if (bit_at(densities.b_aux, i)) add_to_b(scalar);
        ++i;
      }
    }
  }

  void read_block(Vector vector, const witness::Block& block, std::span<Fr> out) const {
    unpack(vector, block, out);
    if (vector != Vector::a || srs_.bit_rows.empty()) return;
    for (std::size_t row = block.first; Fr& value : out) {
      if (bit_at(srs_.bit_rows, row++)) value = value - kOne;
    }
  }

  /// Expands a, b or c, and pads it to the domain.
  void read_rows(Vector vector, std::span<Fr> out) {
    const auto blocks = partition_.witness.blocks(vector);
    const std::size_t rows = partition_.witness.shape().rows;
    steps_.run(blocks.size(), rows / blocks.size(), [&](std::size_t i) {
      read_block(vector, blocks[i], out.subspan(blocks[i].first, blocks[i].count));
    });
    std::ranges::fill(out.subspan(rows), kZero);
  }

  void add_quotient_by_coefficients() {
    work_.quotient.multiply(steps_, work_.product, work_.side);
    read_rows(Vector::c, work_.side);
    work_.quotient.interpolate(steps_, work_.side);
    add_h(
        [&](std::uint32_t k) { return work_.quotient.coefficient(k, work_.product, work_.side); });
  }

  /// (a Db + b Da) / n^2 for each row: see prover/prepared/prepare.h.
  void add_quotient_by_rows() {
    work_.quotient.differentiate(steps_, work_.product);
    work_.quotient.differentiate(steps_, work_.side);
    multiply_by_rows(Vector::b, work_.product);
    multiply_by_rows(Vector::a, work_.side);
    const Fr scale = power(inverse(from_words({srs_.sizes.domain()})), 3);
    add_h([&](std::uint32_t row) { return (work_.product[row] + work_.side[row]) * scale; });
  }

  void multiply_by_rows(Vector vector, std::span<Fr> products) {
    const auto blocks = partition_.witness.blocks(vector);
    const std::size_t rows = partition_.witness.shape().rows;
    steps_.run(blocks.size(), rows / blocks.size(), [&](std::size_t i) {
      std::vector<Fr> values(blocks[i].count);
      read_block(vector, blocks[i], values);
      for (Fr* product = &products[blocks[i].first]; const Fr& value : values) {
        *product = *product * value;
        ++product;
      }
    });
    std::ranges::fill(products.subspan(rows), kZero);
  }

  template <class ScalarOf>
  void add_h(const ScalarOf& scalar_of) {
    enter(Phase::h_msm);
    const std::size_t points = srs_.bases->grid().section(Query::h).count;
    for (std::size_t first = 0; first < points; first += chunk_) {
      work_.scalars.resize(std::min(chunk_, points - first));
      steps_.run_ranges(work_.scalars.size(), [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) {
          work_.scalars[i] = SignedScalar(scalar_of(static_cast<std::uint32_t>(first + i)));
        }
      });
      for (const SignedScalar& scalar : work_.scalars) h_.add(scalar);
    }
  }

  const Srs& srs_;
  const Partition& partition_;
  Feed& feed_;
  Workspace& work_;
  Steps steps_;
  std::size_t chunk_ = chunk_values();
  Phase phase_ = Phase::witness_msm;
  bool waiting_ = false;
  DiskWait disk_wait_ = std::bind_front(&Proving::on_disk_wait, this);
  SectionSum<G1Affine> h_{*srs_.bases, Query::h, steps_, disk_wait_};
  SectionSum<G1Affine> l_{*srs_.bases, Query::l, steps_, disk_wait_};
  SectionSum<G1Affine> a_{*srs_.bases, Query::a, steps_, disk_wait_};
  SectionSum<G1Affine> b_g1_{*srs_.bases, Query::b_g1, steps_, disk_wait_};
  SectionSum<G2Affine> b_g2_{*srs_.bases, Query::b_g2, steps_, disk_wait_};
};

Error no_memory_for(const Srs& srs) {
  return {Code::out_of_memory,
          std::format("the host has too little memory to prove a domain of {} points on the CPU. "
                      "Free some, or use a GPU.",
                      srs.sizes.domain())};
}

class CpuBackend final : public Backend {
 public:
  [[nodiscard]] std::uint64_t minimum_budget(const SrsSizes& /*sizes*/) const override { return 0; }
  [[nodiscard]] DeviceMemory memory() const override { return {}; }

  void make_resident(const Srs& srs) override {
    if (workspace_ && workspace_->quotient.size() == srs.sizes.domain()) return;
    try {
      workspace_.emplace(srs.sizes.domain());
    } catch (const std::bad_alloc&) {
      throw no_memory_for(srs);
    }
  }

  void forget() override { workspace_.reset(); }

  void prove(const Srs& srs, Feed& feed) override {
    make_resident(srs);
    try {
      while (const Partition* partition = feed.next()) prove_one(srs, *partition, feed);
    } catch (const Steps::Stopped&) {
      return;
    } catch (const std::bad_alloc&) {
      throw no_memory_for(srs);
    }
  }

 private:
  void prove_one(const Srs& srs, const Partition& partition, Feed& feed) {
    QuerySums sums;
    try {
      sums = Proving(srs, partition, feed, *workspace_).run();
    } catch (const Error& error) {
      if (error.code() != Code::value_not_in_field && error.code() != Code::witness_malformed) {
        throw;
      }
      feed.failed(partition, error);
      return;
    }
    feed.finished(partition, sums);
  }

  std::optional<Workspace> workspace_;
};

}  // namespace

std::unique_ptr<Backend> make_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace sealant::prover::cpu
