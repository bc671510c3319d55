#include "prover/prepared/prepare.h"

#include <algorithm>
#include <bit>
#include <format>
#include <mutex>
#include <thread>
#include <vector>

#include "prover/parallel.h"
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
constexpr Share kScalars{20, 70};
constexpr Share kForH{90, 180};
constexpr Share kForB{270, 350};
constexpr Share kForC{620, 180};
constexpr Share kFold{800, 130};
constexpr Share kCheck{930, 70};

/// Calls `some` on a thread of its own, until that returns false or this is destroyed. An error
/// just ends it: whoever does the rest of the work meets that again.
class Beside {
 public:
  explicit Beside(std::function<bool()> some)
      : thread_([some = std::move(some)](const std::stop_token& stop) {
          const auto work = [&] {
            while (!stop.stop_requested() && some()) {
            }
          };
          try {
            with_urgency(Urgency::idle, work);
          } catch (const std::exception&) {
            return;
          }
        }) {}

 private:
  std::jthread thread_;
};

class Preparation {
 public:
  Preparation(const ParamsFile& source, const CircuitRows& circuit, Platform& platform,
              const std::string& path, const Options& options)
      : source_(source),
        circuit_(circuit),
        platform_(platform),
        options_(options),
        bit_rows_(find_bit_rows(circuit, steps_at(within({0, 0})))),
        file_(path, Source::of(source), circuit.rows, bit_rows_),
        source_sum_(source, file_) {}

  void run() {
    if (step() != Step::check) {
      PointWork work(platform_, within({0, 0}));
      if (file_.header().stored != Stored::for_c) write_vectors(work);
      fold(source_, circuit_, work, file_, within(kFold));
      file_.begin(Step::check);
      tell_saved();
    }
    begin_source_sum({kCheck.start, 0});
    end_source_sum({kCheck.start, 0});
    file_.finish([this] { check(); }, within({kCheck.start, 0}));
  }

 private:
  [[nodiscard]] Step step() const { return file_.header().step; }

  /// The derivative goes through the file, so that it is never in memory beside the points.
  void write_derivative() {
    const Checkpoint waiting = within({0, 0});
    const cpu::Quotient transforms(std::countr_zero(source_.sizes.domain()));
    file_.write(Scalars::derivative, 0,
                differentiate_bit_rows(bit_rows_, transforms, steps_at(waiting)), waiting);
    file_.end_derivative();
    tell_saved();
  }

  void begin_source_sum(Share share) {
    if (options_.known_transform || source_sum_.is_begun()) return;
    source_sum_.begin(circuit_, bit_rows_, within(share));
    tell_saved();
  }

  void end_source_sum(Share share) {
    if (options_.known_transform) return;
    for (Nanoseconds saved_at = monotonic_ns(); source_sum_.add_some(within(share));) {
      if (monotonic_ns() - saved_at < options_.save_interval) continue;
      source_sum_.save();
      tell_saved();
      saved_at = monotonic_ns();
    }
    source_sum_.save();
  }

  void write_vectors(PointWork& work) {
    if (step() < Step::for_c && !options_.known_transform) {
      if (!bit_rows_.empty() && file_.header().stored != Stored::derivative) write_derivative();
      begin_source_sum(kScalars);
    }
    const Checkpoint waiting = within({0, 0});
    PinnedMemory memory(platform_, source_.sizes.domain() * sizeof(G1Affine), waiting);
    const std::span<G1Affine> points = memory.as<G1Affine>();
    const Stages stages(source_, file_, bit_rows_, work, points);
    if (step() < Step::for_c) {
      make_h_and_b(stages, points);
      end_source_sum({0, 0});  // Its scalars lie in the place of for_c.
      file_.begin(Step::for_c);
    }
    make_vector(stages.for_c(), points, kForC);
    file_.end_for_c();
    memory.unpin(waiting);
  }

  void make_h_and_b(const Stages& stages, std::span<G1Affine> points) {
    const Beside summing(
        [this] { return source_sum_.is_begun() && source_sum_.add_some(within({0, 0})); });
    if (step() == Step::for_h) make_vector(stages.for_h(), points, kForH);
    if (bit_rows_.empty()) return;
    if (step() == Step::for_h) file_.begin(Step::for_b);
    make_vector(stages.for_b(), points, kForB);
  }

  /// Leaves the present step's vector in `points` and in the file.
  void make_vector(const std::vector<Stage>& stages, std::span<G1Affine> points, Share share) {
    const auto count = static_cast<std::uint32_t>(stages.size());
    if (options_.known_transform) {
      options_.known_transform(step(), bit_rows_, points);
      save(count, points);
      return;
    }
    std::uint32_t done = file_.restore(points, within({share.start, 0}));
    for (Nanoseconds saved_at = monotonic_ns(); done < count;) {
      const double size = share.size / count;
      stages[done](within({share.start + (done * size), size}));
      if (++done == count || monotonic_ns() - saved_at >= options_.save_interval) {
        save(done, points);
        saved_at = monotonic_ns();
      }
    }
  }

  void save(std::uint32_t stages, std::span<const G1Affine> points) {
    file_.save(stages, points, [this](double /*done*/) {
      if (options_.cuts_save && options_.cuts_save()) throw stopped();
    });
    if (source_sum_.is_begun()) source_sum_.save();
    tell_saved();
  }

  void tell_saved() const {
    if (options_.saved) options_.saved();
  }

  [[nodiscard]] Error stopped() const {
    return {Code::cancelled,
            std::format("preparing {} was stopped. The same command goes on from there.",
                        source_.file.label())};
  }

  void check() {
    source_.require_unchanged();
    if (options_.known_transform || source_sum_.agrees_with_file(within(kCheck))) return;
    file_.remove();
    throw Error(
        Code::device_failed,
        std::format(
            "the bases that were prepared from {} do not agree with it, and are deleted. Test "
            "the card, the memory and the disk, and run `sealant params check` on the file.",
            source_.file.label()));
  }

  /// Progress never goes back, and a stop holds for all threads.
  Checkpoint within(Share share) {
    return [this, share](double done) {
      const std::scoped_lock lock(progress_mutex_);
      reached_ = std::max(reached_, static_cast<std::uint64_t>(share.start + (share.size * done)));
      is_stopped_ = is_stopped_ || (options_.progress && !options_.progress(reached_, 1000));
      if (is_stopped_) throw stopped();
    };
  }

  const ParamsFile& source_;
  const CircuitRows& circuit_;
  Platform& platform_;
  const Options& options_;
  std::mutex progress_mutex_;
  std::uint64_t reached_ = 0;
  bool is_stopped_ = false;
  std::vector<std::uint64_t> bit_rows_;
  PartialFile file_;
  SourceSum source_sum_;
};

}  // namespace

std::uint64_t memory_to_prepare(const SrsSizes& sizes) {
  // The vectors take a point for each row. The check's scalars take less: two values and half a
  // twiddle. So do the derivative and the fold. The rest is for buffers.
  static_assert(5 * sizeof(Fr) / 2 <= sizeof(G1Affine));
  return (sizes.domain() * sizeof(G1Affine)) + (256 * kMiB);
}

std::uint64_t disk_to_prepare(const SrsSizes& sizes) {
  return Header{.bit_rows = 1, .source = {sizes}}.file_bytes();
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
