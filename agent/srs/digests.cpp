#include "agent/srs/digests.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>

#include "agent/srs/files.h"
#include "agent/system/log.h"
#include "prover/parallel.h"

namespace sealant::agent {
namespace {

constexpr std::string_view kMemoHeader = "sealant digests 2";
constexpr std::string_view kMemoHeaderWithoutCtime = "sealant digests 1";
constexpr std::size_t kMaxRemembered = 4096;

std::string manifest_path(const Config& config) {
  return config.manifest.empty() ? config.params_dir + "/parameters.json" : config.manifest;
}

}  // namespace

io::Manifest read_configured_manifest(const Config& config) {
  const std::filesystem::path path = manifest_path(config);
  if (config.digests == "off" || (config.manifest.empty() && access(path.c_str(), F_OK) != 0)) {
    return {};
  }
  return io::read_manifest(io::File(path));
}

Digests::Digests(Context& context)
    : context_(context),
      memo_path_(context.state_dir + "/digests"),
      threads_(context.loop, "digests", 1, ThreadPool::Reserve::for_posts) {}

void Digests::check(const SrsFile& source, bool insecure, std::function<void(const Digest&)> done) {
  const auto result = std::make_shared<Digest>();
  const auto work = [=, this, config = context_.config] {
    if (config.digests != "off") *result = compare(config, source, insecure);
  };
  threads_.run(source.priority, work, [=, this, done = std::move(done)](const MaybeError& failure) {
    if (failure) {
      const std::string subject = "cannot check the digest of " + source.name;
      context_.note_problem(subject, *failure);
      result->problem =
          text("digests are required, and the agent {}: {}", subject, failure->what());
    }
    done(*result);
  });
}

Digest Digests::compare(const Config& config, const SrsFile& source, bool insecure) {
  using enum Digest::State;
  const bool required = config.digests == "require";
  io::Manifest listed = read_configured_manifest(config);
  const bool in_manifest = listed.contains(source.manifest_name);
  // Test parameters have the published names and say that they are no published files.
  if (!in_manifest && insecure && !required) return {listed.empty() ? unchecked : unlisted};
  for (const filecoin::Circuit& circuit : filecoin::all_circuits()) {
    listed.emplace(circuit.file_name(), circuit.digest());
  }

  const auto own = listed.find(source.manifest_name);
  if (own == listed.end() && !required) return {unlisted};
  const std::string found = digest_of(*source.file);
  if (required && was_touched(*source.file)) {
    throw Error(Code::srs_corrupt, "it changed after the agent opened it: try again");
  }
  if (own == listed.end()) {
    // A link's target may have any name.
    if (std::ranges::any_of(listed, [&](const auto& each) { return each.second == found; })) {
      return {matches};
    }
    return {unlisted, text("digests are required, and {} has the digest {}, which neither Filecoin "
                           "published nor {} lists: fetch the file again, or add it there",
                           source.name, found, manifest_path(config))};
  }
  const std::string list = in_manifest ? manifest_path(config) : "Filecoin's parameters.json";
  if (own->second == found) {
    log::info("{} has the digest that {} lists", source.name, list);
    return {matches};
  }
  return {differs, text("{} has the digest {}, but {} lists {}. The file is {}: fetch it again",
                        source.name, found, list, own->second,
                        insecure && !in_manifest ? "from a test set-up" : "damaged")};
}

std::string Digests::digest_of(const io::File& file) {
  const Key key{file.identity(), file.changed_ns()};
  std::unique_lock lock(mutex_);
  if (!known_) recall();
  if (const auto found = known_->find(key); found != known_->end()) return found->second;
  lock.unlock();

  std::string digest;
  prover::with_urgency(prover::Urgency::idle, [&] {
    digest = io::filecoin_digest(file, [this](std::uint64_t, std::uint64_t) { return !stopping_; });
  });
  lock.lock();
  if (known_->size() >= kMaxRemembered) known_->erase(known_->begin());
  known_->emplace(key, digest);
  remember();
  return digest;
}

/// A memo that is missing, damaged or of a later version only costs the hashing. An entry without
/// a ctime gets its mtime for one: it then fits only a file that nothing touched after it was
/// written.
void Digests::recall() {
  known_.emplace();
  std::ifstream memo(memo_path_);
  std::string header;
  std::getline(memo, header);
  const bool has_ctime = header == kMemoHeader;
  if (!has_ctime && header != kMemoHeaderWithoutCtime) return;
  io::FileIdentity id;
  std::string digest;
  while (memo >> id.device >> id.inode >> id.bytes >> id.modified_ns) {
    std::int64_t changed_ns = id.modified_ns;
    if (has_ctime) memo >> changed_ns;
    if (!(memo >> digest) || digest.size() != 32) return;
    known_->emplace(Key{id, changed_ns}, digest);
  }
}

void Digests::remember() const {
  const std::string partial = memo_path_ + ".new";
  std::ofstream memo(partial);
  memo << kMemoHeader << '\n';
  for (const auto& [key, digest] : *known_) {
    const auto& [id, changed_ns] = key;
    memo << text("{} {} {} {} {} {}\n", id.device, id.inode, id.bytes, id.modified_ns, changed_ns,
                 digest);
  }
  memo.close();
  if (memo && std::rename(partial.c_str(), memo_path_.c_str()) == 0) return;
  std::remove(partial.c_str());
  log::warn("cannot write {}: digests will be computed again after a restart", memo_path_);
}

}  // namespace sealant::agent
