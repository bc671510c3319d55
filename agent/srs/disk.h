// Loads SRS from their files, frees them and checks their digests, on threads of its own.
#pragma once

#include <atomic>

#include "agent/srs/cache.h"
#include "agent/srs/digests.h"

namespace sealant::agent {

class SrsDisk final : public SrsStorage {
 public:
  explicit SrsDisk(Context& context);
  ~SrsDisk() override { stopping_ = true; }

  void load(const SrsFile& source, Bases bases, Priority priority,
            std::function<void(std::uint64_t)> progress, Loaded done) override;
  void unload(std::shared_ptr<const prover::Srs> srs, Action done) override;
  void check_digest(const SrsFile& source, bool insecure,
                    std::function<void(const Digest&)> done) override {
    digests_.check(source, insecure, std::move(done));
  }
  void reject_prepared(const SrsFile& source) override;

 private:
  Context& context_;
  std::atomic<bool> stopping_ = false;
  Digests digests_;
  ThreadPool loaders_;
  ThreadPool unloader_;
};

}  // namespace sealant::agent
