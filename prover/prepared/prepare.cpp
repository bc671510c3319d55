#include "prover/prepared/prepare.h"

#include <algorithm>
#include <bit>
#include <format>

#include "prover/bit_reversal.h"
#include "prover/field.h"
#include "prover/parallel.h"
#include "prover/prepared/check.h"
#include "prover/prepared/fold.h"

namespace sealant::prover::prepared {
namespace {

constexpr std::size_t kPointsPerRound = 1 << 21;

/// A task's part of the whole, in thousandths.
struct Share {
  double start;
  double size;
};
constexpr Share kTransformForC{0, 330};
constexpr Share kFold{330, 120};
constexpr Share kTransformForH{450, 300};
constexpr Share kCheck{750, 250};

class Preparation {
 public:
  Preparation(const ParamsFile& source, const CircuitRows& circuit, Platform& platform,
              const std::string& path, const Options& options)
      : source_(source),
        circuit_(circuit),
        platform_(platform),
        options_(options),
        file_(path, Source::of(source), circuit.rows) {}

  void run() {
    write_points();
    file_.finish([this] { check(); }, within({kCheck.start, 0}));
  }

 private:
  void write_points() {
    const Checkpoint waiting = within({0, 0});
    const PinnedMemory memory(platform_, source_.sizes.domain() * sizeof(G1Affine), waiting);
    const std::span<G1Affine> points = memory.as<G1Affine>();
    PointWork work(platform_, waiting);
    if (file_.header().step == Step::transform_for_c) {
      transform(Transform::for_c, points, work, kTransformForC);
      fold_c(source_, circuit_, points, work, file_, within(kFold));
      file_.begin_h();
    }
    transform(Transform::for_h, points, work, kTransformForH);
  }

  /// Its stages are the reading of H, the butterflies, and the return to natural order. The
  /// result for h stays in the file, as its last saved state.
  void transform(Transform which, std::span<G1Affine> points, PointWork& work, Share share) {
    const std::uint32_t stages = std::countr_zero(points.size()) + 2;
    std::uint32_t done = file_.restore(points, within({share.start, 0}));
    if (options_.known_transform) {
      options_.known_transform(which, points);
      if (which == Transform::for_h) file_.save(stages, points);
      return;
    }
    for (Nanoseconds saved_at = monotonic_ns(); done < stages;) {
      const double size = share.size / stages;
      const Checkpoint checkpoint = within({share.start + (done * size), size});
      if (done == 0) {
        read_h(which, points, work, checkpoint);
      } else if (done + 1 < stages) {
        work.run_stage(points, done - 1, checkpoint);
      } else {
        undo_bit_reversal(points, checkpoint);
      }
      if (++done == stages || monotonic_ns() - saved_at >= options_.save_interval) {
        file_.save(done, points);
        saved_at = monotonic_ns();
      }
    }
  }

  void read_h(Transform which, std::span<G1Affine> points, PointWork& work,
              const Checkpoint& checkpoint) const {
    const std::size_t count = source_.sizes.h;
    for (std::size_t first = 0; first < count; first += kPointsPerRound) {
      checkpoint(0);
      source_.read(Query::h, first,
                   points.subspan(first, std::min(kPointsPerRound, count - first)));
    }
    points.back() = {};
    if (which == Transform::for_h) return;
    const Fr scale = -power(inverse(from_words({points.size()})), 2);
    work.multiply(points, [&](std::size_t k) { return from_words({k}) * scale; }, checkpoint);
  }

  static void undo_bit_reversal(std::span<G1Affine> points, const Checkpoint& checkpoint) {
    const unsigned bits = std::countr_zero(points.size());
    for (std::size_t first = 0; first < points.size(); first += kPointsPerRound) {
      checkpoint(0);
      const std::size_t count = std::min(kPointsPerRound, points.size() - first);
      parallel_ranges(count, 1 << 14, [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = first + begin; i < first + end; ++i) {
          if (const std::size_t other = reversed(i, bits); i < other)
            std::swap(points[i], points[other]);
        }
      });
    }
  }

  void check() {
    source_.require_unchanged();
    if (options_.known_transform || agrees_with_source(source_, circuit_, file_, within(kCheck)))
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
  PartialFile file_;
  std::uint64_t reached_ = 0;
};

}  // namespace

std::uint64_t memory_to_prepare(const SrsSizes& sizes) {
  // A point for each row; and the terms of the rows in hand, or the check's twiddles and sums.
  return (sizes.domain() * (sizeof(G1Affine) + sizeof(Fr))) + (256 * kMiB);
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
