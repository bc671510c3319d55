// Has seals' files prepared without being asked: gathers the facts for whether_to_prepare(), and
// does what that says.
#pragma once

#include <optional>
#include <vector>

#include "agent/policy/whether_to_prepare.h"
#include "agent/srs/preparation.h"

namespace sealant::agent {

class AutoPrepare {
 public:
  AutoPrepare(Context& context, Preparation& preparation);

  /// Forgets failures and measurements.
  void apply_config();
  /// Call every few seconds for each sound file of the params folder.
  void note_found(const SrsFile& source);
  void note_job(const SrsEntry& entry);
  void note_end(const filecoin::Circuit& circuit, const MaybeError& outcome);
  /// Call a few times a second.
  void tick();

  [[nodiscard]] std::vector<ipc::queue::Unprepared> describe() const;

 private:
  struct Candidate {
    PreparingFacts facts;
    PreparingChoice choice;
    std::optional<SrsFile> source;
    Nanoseconds found_at = 0;
    Nanoseconds measured_at = 0;
    Nanoseconds next_attempt = 0;
    unsigned attempts = 0;
    bool on_thread = false;
  };

  /// Null unless it is one that the agent prepares.
  Candidate* find(const std::optional<filecoin::Circuit>& circuit);
  void update_facts(Candidate& candidate);
  void act(Candidate& candidate);
  void look(Candidate& candidate);
  void measure(Candidate& candidate);

  Context& context_;
  Preparation& preparation_;
  std::vector<Candidate> candidates_;
  Nanoseconds next_sweep_ = 0;
  ThreadPool thread_;
};

}  // namespace sealant::agent
