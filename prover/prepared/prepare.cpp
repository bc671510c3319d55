#include "prover/prepared/prepare.h"

#include <algorithm>
#include <format>
#include <vector>

#include "prover/prepared/bit_rows.h"
#include "prover/prepared/check.h"
#include "prover/prepared/fold.h"
#include "prover/prepared/stages.h"

namespace sealant::prover::prepared {
namespace {

/// A task's part of the whole, in thousandths.
struct Share {
  double start;
  double size;
};
constexpr Share kForH{0, 190};
constexpr Share kForB{190, 400};
constexpr Share kForC{590, 200};
constexpr Share kFold{790, 80};
constexpr Share kCheck{870, 130};

class Preparation {
 public:
  Preparation(const ParamsFile& source, const CircuitRows& circuit, Platform& platform,
              const std::string& path, const Options& options)
      : source_(source),
        circuit_(circuit),
        platform_(platform),
        options_(options),
        bit_rows_(find_bit_rows(circuit, steps_at(within({0, 0})))),
        file_(path, Source::of(source), circuit.rows, bit_rows_) {}

  void run() {
    if (step() != Step::check) write_points();
    file_.finish([this] { check(); }, within({kCheck.start, 0}));
  }

 private:
  [[nodiscard]] Step step() const { return file_.header().step; }

  void write_points() {
    const Checkpoint waiting = within({0, 0});
    PinnedMemory memory(platform_, source_.sizes.domain() * sizeof(G1Affine), waiting);
    const std::span<G1Affine> points = memory.as<G1Affine>();
    PointWork work(platform_, waiting);
    const Stages stages(source_, file_, bit_rows_, work, points);
    if (step() == Step::for_h) {
      make_vector(stages.for_h(), points, kForH);
      file_.begin(bit_rows_.empty() ? Step::for_c : Step::for_b);
    }
    if (step() == Step::for_b) {
      make_vector(stages.for_b(), points, kForB);
      file_.begin(Step::for_c);
    }
    make_vector(stages.for_c(), points, kForC);
    fold(source_, circuit_, points, work, file_, within(kFold));
    file_.begin(Step::check);
    memory.unpin(waiting);
  }

  /// Leaves the present step's vector in `points` and in the file.
  void make_vector(const std::vector<Stage>& stages, std::span<G1Affine> points, Share share) {
    const auto count = static_cast<std::uint32_t>(stages.size());
    if (options_.known_transform) {
      options_.known_transform(step(), bit_rows_, points);
      file_.save(count, points);
      return;
    }
    std::uint32_t done = file_.restore(points, within({share.start, 0}));
    for (Nanoseconds saved_at = monotonic_ns(); done < count;) {
      const double size = share.size / count;
      stages[done](within({share.start + (done * size), size}));
      if (++done == count || monotonic_ns() - saved_at >= options_.save_interval) {
        file_.save(done, points);
        saved_at = monotonic_ns();
      }
    }
  }

  void check() {
    source_.require_unchanged();
    if (options_.known_transform ||
        agrees_with_source(source_, circuit_, bit_rows_, file_, within(kCheck)))
      return;
    file_.remove();
    throw Error(
        Code::device_failed,
        std::format(
            "the bases that were prepared from {} do not agree with it, and are deleted. Test "
            "the card, the memory and the disk, and run `sealant params check` on the file.",
            source_.file.label()));
  }

  /// Progress never goes back.
  Checkpoint within(Share share) {
    return [this, share](double done) {
      reached_ = std::max(reached_, static_cast<std::uint64_t>(share.start + (share.size * done)));
      if (!options_.progress || options_.progress(reached_, 1000)) return;
      throw Error(Code::cancelled,
                  std::format("preparing {} was stopped. The same command goes on from there.",
                              source_.file.label()));
    };
  }

  const ParamsFile& source_;
  const CircuitRows& circuit_;
  Platform& platform_;
  const Options& options_;
  std::uint64_t reached_ = 0;
  std::vector<std::uint64_t> bit_rows_;
  PartialFile file_;
};

}  // namespace

std::uint64_t memory_to_prepare(const SrsSizes& sizes) {
  // For each row a point, a scalar and half a twiddle; the fold and the check take less.
  return (sizes.domain() * (sizeof(G1Affine) + (3 * sizeof(Fr) / 2))) + (512 * kMiB);
}

void prepare(int fd, const std::string& label, const CircuitRows& circuit, Platform& platform,
             const std::string& path, const Options& options) {
  const ParamsFile source(fd, label);
  if (source.sizes != circuit.sizes) {
    throw Error(
        Code::srs_mismatch,
        std::format("{} does not have the sizes of its circuit. Run `sealant params check` on it.",
                    label));
  }
  if (circuit.rows > source.sizes.h) {
    throw Error(Code::bad_argument,
                std::format("the rows of {} fill their domain, so it cannot be prepared.", label));
  }
  Preparation(source, circuit, platform, path, options).run();
}

}  // namespace sealant::prover::prepared
