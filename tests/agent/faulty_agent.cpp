// sealantd around a real back end that stops or misbehaves as files in $SEALANT_TEST_FAULTS say.
//
//   hold.POINT    wait at POINT, after making reached.POINT. Points: butterflies; srs_load (before
//                 a file is opened), disk (before its key is read), reading, synthesis, parse and
//                 verify, also as STAGE.CLASS; and each phase of a main lane, where it goes on
//                 calling checkpoint()
//   hang          stop without checkpoints
//   FAULT[.N]     holds how often FAULT is still to happen, on any worker or on the Nth:
//                 noise (a sum is wrong at random), flip_device (sums are wrong until forget()),
//                 flip_host (a bit of the SRS flips), device_failed, device_lost, out_of_memory,
//                 io_failed, srs_truncated, srs_corrupt, pin_refused, lost_in_load,
//                 unread (a read fails at "held_back")
//   read_early    each witness counts as read before its report, at the point "held_back"
//   huge_minimum  no SRS fits any device
//   repeated      a PoRep's challenges are those of tests/filecoin/repeated_porep.h
//   quick_turns   at the start: preparing's turns take moments, and it counts WindowPoSt as a seal
#include <pthread.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <thread>

#include "agent/daemon.h"
#include "prover/bases/store.h"
#include "tests/filecoin/repeated_porep.h"

namespace {

using namespace sealant;
using prover::Partition;

std::filesystem::path control(const std::string& name) {
  return std::filesystem::path(std::getenv("SEALANT_TEST_FAULTS")) / name;
}

bool happens(const std::string& fault) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  int left = 0;
  if (!(std::ifstream(control(fault)) >> left) || left <= 0) return false;
  std::ofstream(control(fault)) << left - 1;
  return true;
}

void hold_at(const std::string& point, const std::function<bool()>& go_on) {
  if (!exists(control("hold." + point))) return;
  std::ofstream(control("reached." + point)).put('\n');
  while (exists(control("hold." + point)) && go_on()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
  }
}

/// From 1. Each worker has two lanes, whose threads are called "lane N".
int this_worker() {
  std::array<char, 16> name{};
  pthread_getname_np(pthread_self(), name.data(), name.size());
  return (std::stoi(std::string(name.data()).substr(std::strlen("lane "))) / 2) + 1;
}

class FaultyBackend final : public prover::Backend, prover::Feed {
 public:
  FaultyBackend(std::unique_ptr<Backend> real, int worker, bool urgent)
      : real_(std::move(real)), worker_(std::to_string(worker)), urgent_(urgent) {}

  [[nodiscard]] std::uint64_t minimum_budget(const prover::SrsSizes& sizes) const override {
    return exists(control("huge_minimum")) ? std::uint64_t{1} << 40 : real_->minimum_budget(sizes);
  }
  [[nodiscard]] prover::DeviceMemory memory() const override {
    prover::DeviceMemory memory = real_->memory();
    // The CPU has no memory of its own, so here a proof takes a byte until forget().
    if (memory.budget_bytes == 0) memory.allocated_bytes = used_ ? 1 : 0;
    return memory;
  }
  void make_resident(const prover::Srs& srs) override { real_->make_resident(srs); }
  void forget() override {
    flipped_ = used_ = false;
    real_->forget();
  }

  void prove(const prover::Srs& srs, Feed& feed) override {
    if (here("flip_host")) {
      srs.bases->await_filled();
      const_cast<std::byte&>(srs.bases->kept(0)->bytes[(3 * sizeof(prover::G1Affine)) + 8]) ^=
          std::byte{1};
      real_->forget();
    }
    for (const Code code : {Code::device_failed, Code::device_lost, Code::out_of_memory,
                            Code::io_failed, Code::srs_truncated, Code::srs_corrupt}) {
      if (here(std::string(name(code)))) throw Error(code, "an injected fault");
    }
    used_ = true;
    feed_ = &feed;
    real_->prove(srs, *this);
  }

 private:
  bool here(const std::string& fault) { return happens(fault + "." + worker_) || happens(fault); }

  const Partition* next() override { return feed_->next(); }
  const Partition* next_early() override { return feed_->next_early(); }
  bool checkpoint() override { return feed_->checkpoint(); }
  void witness_read(const Partition& partition) override { feed_->witness_read(partition); }
  void failed(const Partition& partition, const Error& error) override {
    feed_->failed(partition, error);
  }

  void entered(prover::Phase phase, std::span<const Partition* const> partitions) override {
    constexpr std::array kNames = {"bases", "disk",  "upload",  "witness_msm",
                                   "ntt",   "h_msm", "bit_sums"};
    feed_->entered(phase, partitions);
    if (urgent_) return;
    hold_at(kNames.at(static_cast<std::size_t>(phase)), [this] { return checkpoint(); });
    while (exists(control("hang"))) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }

  void finished(const Partition& partition, const prover::QuerySums& right) override {
    static std::atomic<int> noise = 0;
    if (exists(control("read_early"))) {
      witness_read(partition);
      hold_at("held_back", [] { return true; });
      if (here("unread")) throw Error(Code::io_failed, "an injected fault");
    }
    prover::QuerySums sums = right;
    flipped_ = flipped_ || here("flip_device");
    for (int errors = here("noise") ? ++noise + 1 : int{flipped_}; errors > 0; --errors) {
      blst_p1_add_or_double(&sums.h_and_l, &sums.h_and_l, blst_p1_generator());
    }
    feed_->finished(partition, sums);
  }

  std::unique_ptr<Backend> real_;
  std::string worker_;
  bool urgent_;
  bool flipped_ = false;
  std::atomic<bool> used_ = false;
  Feed* feed_ = nullptr;
};

class FaultyPlatform final : public prover::Platform {
 public:
  explicit FaultyPlatform(std::unique_ptr<Platform> real) : real_(std::move(real)) {}

  [[nodiscard]] std::string name() const override { return real_->name(); }
  [[nodiscard]] std::vector<prover::Device> devices() const override { return real_->devices(); }

  std::unique_ptr<prover::Backend> open(const prover::BackendOptions& options) override {
    return std::make_unique<FaultyBackend>(real_->open(options), this_worker(), options.urgent);
  }

  prover::Pin pin(std::span<std::byte> memory) override {
    if (happens("pin_refused")) throw Error(Code::out_of_memory, "cannot pin: an injected fault");
    if (happens("lost_in_load")) throw Error(Code::device_lost, "an injected fault");
    return real_->pin(memory);
  }

  std::optional<std::size_t> decode_points(prover::Group group,
                                           std::span<std::byte> points) override {
    return real_->decode_points(group, points);
  }

  bool vouches_for(prover::Group group, std::span<const std::byte> points) override {
    return real_->vouches_for(group, points);
  }

  void multiply_generator(prover::Group group, std::span<const prover::Fr> scalars,
                          std::span<std::byte> points) override {
    real_->multiply_generator(group, scalars, points);
  }

  void multiply_points(std::span<prover::G1Affine> points,
                       std::span<const prover::Fr> scalars) override {
    real_->multiply_points(points, scalars);
  }

  void run_butterflies(const prover::Butterflies& pairs,
                       std::span<const prover::Fr> scalars) override {
    hold_at("butterflies", [] { return true; });
    real_->run_butterflies(pairs, scalars);
  }

 private:
  std::unique_ptr<Platform> real_;
};

}  // namespace

int main(int argc, char** argv) {
  const auto platform = [](std::unique_ptr<prover::Platform> real) {
    return std::make_unique<FaultyPlatform>(std::move(real));
  };
  const auto before = [](agent::Stage stage, ipc::Priority priority) {
    const std::string point(name(stage));
    hold_at(point, [] { return true; });
    hold_at(point + "." + std::string(name(priority)), [] { return true; });
  };
  const auto challenges = [](const filecoin::ProofType& type, const filecoin::PorepProofs& proofs) {
    return (exists(control("repeated")) ? test::repeated_challenges : filecoin::porep_challenges)(
        type, proofs);
  };
  agent::PreparingRules preparing;
  if (exists(control("quick_turns"))) {
    preparing.kinds.push_back(filecoin::Kind::window);
    preparing.idle_time = preparing.turn = 100 * kMillisecond;
  }
  return agent::run_daemon(
      argc, argv,
      {.platform = platform, .before = before, .challenges = challenges, .preparing = preparing});
}
