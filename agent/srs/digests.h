// Checks SRS files against the manifest, off the proving path, and remembers each file's digest.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "agent/context.h"
#include "agent/srs/entry.h"

namespace sealant::agent {

class Digests {
 public:
  /// `differs` is called for each entry whose digest is not the manifest's.
  Digests(Context& context, std::function<void(const SrsHandle&)> differs);
  ~Digests() { stopping_ = true; }

  /// Sets the entry's digest state, now or later.
  void check(const SrsHandle& entry);

 private:
  /// These three run on the crew's one thread, which alone uses `known_`.
  std::string digest_of(const io::File& file);
  void recall();
  void remember() const;

  Context& context_;
  std::function<void(const SrsHandle&)> differs_;
  std::string memo_path_;
  std::optional<std::map<io::FileIdentity, std::string>> known_;
  std::atomic<bool> stopping_ = false;
  Crew crew_;
};

}  // namespace sealant::agent
