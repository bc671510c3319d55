// Checks SRS files against the manifest or Filecoin's published digests, off the proving path, and
// remembers each file's digest.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "agent/context.h"
#include "agent/srs/entry.h"
#include "agent/system/thread_pool.h"
#include "io/digest.h"

namespace sealant::agent {

/// The `manifest` setting's, or else parameters.json of the params folder. Empty if neither is
/// there, or if digests are off. Throws if it cannot be read.
io::Manifest read_configured_manifest(const Config& config);

class Digests {
 public:
  explicit Digests(Context& context);
  ~Digests() { stopping_ = true; }

  /// `insecure` is for a file from a test set-up. Calls `done` later, on the loop.
  void check(const SrsFile& source, bool insecure, std::function<void(const Digest&)> done);

 private:
  using Key = std::pair<io::FileIdentity, std::int64_t>;  ///< With the ctime.

  Digest compare(const Config& config, const SrsFile& source, bool insecure);
  std::string digest_of(const io::File& file);
  void recall();
  void remember() const;

  Context& context_;
  std::string memo_path_;
  std::mutex mutex_;  ///< Guards `known_` and its file.
  std::optional<std::map<Key, std::string>> known_;
  std::atomic<bool> stopping_ = false;
  ThreadPool threads_;
};

}  // namespace sealant::agent
