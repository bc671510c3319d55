#include "agent/srs/digests.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>

#include "agent/system/log.h"
#include "io/digest.h"

namespace sealant::agent {
namespace {

constexpr std::string_view kMemoHeader = "sealant digests 1";
constexpr std::size_t kMaxRemembered = 4096;

}  // namespace

Digests::Digests(Context& context, std::function<void(const SrsHandle&)> differs)
    : context_(context),
      differs_(std::move(differs)),
      memo_path_(context.state_dir + "/digests"),
      crew_(context.loop, "digests", 1) {}

void Digests::check(const SrsHandle& entry) {
  const Config& config = context_.config;
  if (entry->digest == Digest::checking) return;
  const std::string manifest =
      config.manifest.empty() ? config.params_dir + "/parameters.json" : config.manifest;
  if (config.digests == "off" || (config.manifest.empty() && access(manifest.c_str(), F_OK) != 0)) {
    entry->digest = Digest::unchecked;
    return;
  }

  struct Result {
    std::string listed;
    std::string found;
  };
  const auto result = std::make_shared<Result>();
  entry->digest = Digest::checking;
  const auto compare = [=, this, source = entry->source] {
    const io::Manifest digests = io::read_manifest(io::File(std::filesystem::path(manifest)));
    const auto listed = digests.find(source.manifest_name);
    if (listed == digests.end()) return;
    *result = {listed->second, digest_of(*source.file)};
  };
  crew_.run(entry->source.priority, compare, [=, this](const Outcome& failure) {
    if (failure) {
      entry->digest = Digest::unchecked;
      context_.note_problem("cannot check the digest of " + entry->source.name, *failure);
    } else if (result->listed.empty()) {
      entry->digest = Digest::unlisted;
    } else if (result->listed == result->found) {
      entry->digest = Digest::matches;
      log::info("{} has the digest that {} lists", entry->source.name, manifest);
    } else {
      entry->digest = Digest::differs;
      entry->digest_problem =
          text("{} has the digest {}, but {} lists {}. The file is damaged: fetch it again",
               entry->source.name, result->found, manifest, result->listed);
      differs_(entry);
    }
  });
}

std::string Digests::digest_of(const io::File& file) {
  if (!known_) recall();
  if (const auto found = known_->find(file.identity()); found != known_->end())
    return found->second;

  setpriority(PRIO_PROCESS, static_cast<id_t>(syscall(SYS_gettid)), 10);
  std::string digest =
      io::filecoin_digest(file, [this](std::uint64_t, std::uint64_t) { return !stopping_; });
  if (known_->size() >= kMaxRemembered) known_->erase(known_->begin());
  known_->emplace(file.identity(), digest);
  remember();
  return digest;
}

/// A memo that is missing, damaged or of another version only costs the hashing.
void Digests::recall() {
  known_.emplace();
  std::ifstream memo(memo_path_);
  std::string header;
  if (!std::getline(memo, header) || header != kMemoHeader) return;
  io::FileIdentity id;
  std::string digest;
  while (memo >> id.device >> id.inode >> id.bytes >> id.modified_ns >> digest &&
         digest.size() == 32) {
    known_->emplace(id, digest);
  }
}

void Digests::remember() const {
  const std::string partial = memo_path_ + ".new";
  std::ofstream memo(partial);
  memo << kMemoHeader << '\n';
  for (const auto& [id, digest] : *known_) {
    memo << text("{} {} {} {} {}\n", id.device, id.inode, id.bytes, id.modified_ns, digest);
  }
  memo.close();
  if (memo && std::rename(partial.c_str(), memo_path_.c_str()) == 0) return;
  std::remove(partial.c_str());
  log::warn("cannot write {}: digests will be computed again after a restart", memo_path_);
}

}  // namespace sealant::agent
