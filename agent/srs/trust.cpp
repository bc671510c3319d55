#include "agent/srs/trust.h"

#include "agent/srs/files.h"
#include "io/service/log.h"
#include "prover/parallel.h"

namespace sealant::agent {
namespace {

constexpr Nanoseconds kHashRetryInterval = 60 * kSecond;

void read_manifest_into(Evidence& evidence, const Config& config) {
  evidence.manifest_path = manifest_path(config);
  evidence.manifest.clear();
  const MaybeError failure = attempt([&] { evidence.manifest = read_configured_manifest(config); });
  evidence.manifest_problem = failure ? failure->what() : "";
}

}  // namespace

Trust::Trust(Context& context, std::function<void(const Verdict&)> digest_changed)
    : context_(context),
      digest_changed_(std::move(digest_changed)),
      digests_(context.state_dir),
      threads_(context.loop, "digests", 1, ThreadPool::Reserve::for_posts) {}

Evidence Trust::examine(SrsFile& source, const Config& config) {
  source.written_ns = writes_.last_ns(*source.file);
  if (source.from_folder) source.key_digest = digests_.of_key(source);
  Evidence evidence{.name = source.name,
                    .manifest_name = source.manifest_name,
                    .insecure = source.insecure,
                    .key_digest = source.key_digest,
                    .file_digest = digests_.recall(source)};
  read_manifest_into(evidence, config);
  return evidence;
}

/// A new ctime alone may be a chmod on a file server, which must not cost a proof.
void Trust::require_unchanged(const SrsFile& source, bool digests_required) {
  const io::File& file = *source.file;
  if (!was_rewritten(file)) {
    if (writes_.last_ns(file) == source.written_ns) return;
    const bool same_key = source.key_digest.empty() || io::key_digest(file) == source.key_digest;
    if (same_key && !digests_required) return;
  }
  throw Error(Code::srs_corrupt, source.name +
                                     " was written to while the agent had it open: try again when "
                                     "the download or the copy is complete");
}

void Trust::attach(SrsFile& source, Evidence evidence) {
  std::erase_if(records_, [](const auto& each) { return each.second.expired(); });
  std::weak_ptr<Record>& place = records_[{source.content(), source.manifest_name}];
  Held record = place.lock();
  if (!record) {
    place = record = std::make_shared<Record>();
    record->source = source;
    record->source.file.reset();
  }
  const Evidence& known = record->evidence;
  if (evidence.key_digest.empty()) evidence.key_digest = known.key_digest;
  if (evidence.file_digest.empty()) evidence.file_digest = known.file_digest;
  if (context_.now() < record->next_hash) evidence.hash_problem = known.hash_problem;
  record->evidence = std::move(evidence);
  if (record->file.expired()) record->file = source.file;
  source.verdict = {record, &record->verdict};
  update(record);
}

void Trust::check_key(const SrsFile& source, Completion decided) {
  if (!source.verdict->key_undecided) {
    decided(source.verdict->key_refusal);
    return;
  }
  const Held record = records_.at({source.content(), source.manifest_name}).lock();
  record->file = source.file;
  waiting_for_key_.emplace(record, std::move(decided));
  update(record);
}

void Trust::note_use(const SrsFile& source) {
  const Held record = records_.at({source.content(), source.manifest_name}).lock();
  record->file = source.file;
  if (!std::exchange(record->used, true)) update(record);
}

void Trust::apply_config() {
  const auto fresh = std::make_shared<Evidence>();
  const auto read = [fresh, config = context_.config] { read_manifest_into(*fresh, config); };
  // On the thread that no seal's or WindowPoSt's file can occupy.
  threads_.run(Priority::winning_post, read, [this, fresh](const MaybeError&) {
    for (const auto& [key, place] : std::map(records_)) {
      const Held record = place.lock();
      if (!record) continue;
      Evidence& evidence = record->evidence;
      evidence.manifest_path = fresh->manifest_path;
      evidence.manifest = fresh->manifest;
      evidence.manifest_problem = fresh->manifest_problem;
      evidence.hash_problem.clear();
      update(record);
    }
  });
}

void Trust::update(const Held& record) {
  record->evidence.mode = context_.config.digests;
  const Digest before = std::exchange(record->verdict, judge(record->evidence)).digest;
  const Verdict& verdict = record->verdict;
  const bool checking = verdict.digest.state == Digest::State::checking;
  if (verdict.holds_jobs_up() || (checking && record->used)) hash(record);
  if (record->used) report(*record);
  if (verdict.digest != before) digest_changed_(verdict);
  while (!verdict.key_undecided && waiting_for_key_.contains(record)) {
    waiting_for_key_.extract(record).mapped()(verdict.key_refusal);
  }
}

void Trust::report(Record& record) {
  const Digest& digest = record.verdict.digest;
  if (std::exchange(record.reported, digest) == digest) return;
  if (digest.state == Digest::State::matches) {
    log::info("{} has the digest that is listed for it", record.source.name);
  }
  if (digest.problem.empty()) return;
  context_.note_problem(
      digest.state == Digest::State::differs ? "digest mismatch" : "digest not checked",
      Error(Code::srs_corrupt, digest.problem));
}

void Trust::hash(const Held& record) {
  SrsFile source = record->source;
  source.file = record->file.lock();
  if (record->hashing || !source.file) return;
  record->hashing = true;
  if (record->verdict.holds_jobs_up()) {
    log::info("jobs for {} wait until the whole file is hashed", source.name);
  }
  using enum prover::Urgency;
  const auto digest = std::make_shared<std::string>();
  const auto work = [=, this, urgency = record->verdict.holds_jobs_up() ? normal : idle] {
    prover::with_urgency(urgency, [&] {
      *digest = io::filecoin_digest(*source.file, [this](auto, auto) { return !stopping_; });
    });
    require_unchanged(source, true);
    digests_.remember(source, *digest);
  };
  threads_.run(source.priority, work, [this, record, digest](const MaybeError& failure) {
    record->hashing = false;
    if (failure) {
      record->evidence.hash_problem = failure->what();
      record->next_hash = context_.now() + kHashRetryInterval;
    } else {
      record->evidence.file_digest = *digest;
    }
    update(record);
  });
}

}  // namespace sealant::agent
