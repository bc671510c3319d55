#include "tools/gateway/intake.h"

#include <chrono>
#include <memory>

#include "io/base/system.h"
#include "io/base/text.h"
#include "tools/gateway/log.h"
#include "tools/gateway/options.h"

namespace sealant::gateway {

void Intake::grant() {
  while (!waiting_.empty() && reading_.size() < limits::kUploads) {
    reading_.splice(reading_.end(), waiting_, std::prev(waiting_.end()));
    reading_.back().reading = true;
    reading_.back().started_at = monotonic_ns();
    reading_.back().wake.notify_one();
  }
}

void Intake::cancel_stalled() {
  Entry& oldest = reading_.front();
  const Nanoseconds age = monotonic_ns() - oldest.started_at;
  if (oldest.cancelled || age < timeout_) return;
  oldest.cancelled = true;
  oldest.call->cancel();
  log::warn("cancelled a call whose request had not arrived after " + format_duration(age));
}

void Intake::in_turn(const Call& call, const std::function<void()>& read) {
  std::unique_lock lock(mutex_);
  const auto entry = waiting_.emplace(waiting_.end(), &call);
  grant();
  while (!entry->reading) {
    const bool crowded = waiting_.size() > limits::kWaitingUploads;
    if (call.gone() || (crowded && entry == waiting_.begin())) {
      waiting_.erase(entry);
      if (waiting_.size() > limits::kWaitingUploads) waiting_.front().wake.notify_one();
      if (!crowded) throw Error(Code::cancelled, "The call ended before its request was read.");
      throw Error(Code::limit_exceeded, "Too many requests arrive at once. Send this one again.");
    }
    if (crowded) waiting_.front().wake.notify_one();
    cancel_stalled();
    entry->wake.wait_for(lock, std::chrono::milliseconds(100));
  }
  lock.unlock();

  const auto end_turn = [entry](Intake* intake) {
    const std::scoped_lock again(intake->mutex_);
    intake->reading_.erase(entry);
    intake->grant();
  };
  const std::unique_ptr<Intake, decltype(end_turn)> turn(this, end_turn);
  read();
}

}  // namespace sealant::gateway
