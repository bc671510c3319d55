// Writes a parameter file's prepared bases, one file at a time. It pauses while there is a PoSt.
// Outside its turns it keeps only memory that nothing else would use, and works only if an operator
// asked for it.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "agent/host_budget.h"
#include "agent/policy/preparing_turns.h"
#include "agent/system/thread_pool.h"

namespace sealant::agent {

class Preparation final : public MemoryUser {
 public:
  /// Hears of the end of all work, whoever asked for it.
  using Ended = std::function<void(const filecoin::Circuit&, const MaybeError&)>;

  Preparation(Context& context, SrsCache& cache, const HostBudget& budget, Ended ended);
  ~Preparation() override { stopping_ = true; }

  /// For an operator. Starts on the file unless it has sound prepared bases, or joins the work on
  /// it. Calls `ended` unless it is empty. Throws the refusal.
  void start(const SrsFile& source, Completion ended);
  /// For an operator. Calls `stopped` once no work is done on the file.
  void stop(const SrsFile& source, Action stopped);
  /// Whether stop() was the operator's last word on the circuit.
  [[nodiscard]] bool was_stopped(const filecoin::Circuit& circuit) const {
    return stopped_.contains(circuit.name());
  }

  /// For the agent, while it is not active().
  void start_unasked(const SrsFile& source);
  /// Ends that work on the circuit, and no other.
  void stop_unasked(const filecoin::Circuit& circuit);

  /// Throws out_of_memory unless the budget can ever hold the work.
  void require_room(const SrsFile& source) const;
  /// While it is active(), call before the host's memory is shared out.
  void yield_to(const OpenJobs& jobs);

  [[nodiscard]] bool active() const { return source_.has_value(); }
  [[nodiscard]] bool is_on(const filecoin::Circuit& circuit) const {
    return source_ && source_->circuit == circuit;
  }
  /// What it has of the budget.
  [[nodiscard]] std::uint64_t bytes() const {
    return state_ == LoadState::absent ? 0 : wish().bytes;
  }
  [[nodiscard]] std::optional<ipc::queue::Preparation> describe() const;

  [[nodiscard]] UserWish wish() const override;
  void follow(UserStep step) override;

 private:
  void begin(const SrsFile& source);
  void look_for_sound_file();
  void run();
  void succeed();
  bool checkpoint(std::uint64_t thousandths);
  void abandon();
  void interrupt();
  void end(const MaybeError& outcome);

  Context& context_;
  SrsCache& cache_;
  const HostBudget& budget_;
  Ended ended_;
  std::set<std::string> stopped_;

  std::optional<SrsFile> source_;
  std::optional<PreparingTurns> turns_;
  LoadState state_ = LoadState::absent;
  bool asked_ = false;    ///< By an operator.
  bool looking_ = false;  ///< For a sound file, which takes none of the budget.
  bool wanted_ = false;   ///< False once it was told to stop for good.
  bool has_turn_ = false;
  bool post_is_open_ = false;
  std::vector<Completion> waiters_;

  std::atomic<bool> paused_ = false;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> window_post_is_open_ = false;
  std::atomic<bool> saved_ = false;  ///< Since the loop last looked.
  std::atomic<std::uint32_t> thousandths_ = 0;
  ThreadPool thread_;
};

}  // namespace sealant::agent
