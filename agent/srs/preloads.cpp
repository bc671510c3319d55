#include "agent/srs/preloads.h"

#include "agent/srs/files.h"
#include "io/base/text.h"
#include "io/service/log.h"

namespace sealant::agent {

Preloads::Preloads(Context& context, Opener& opener, SrsCache& cache, Workers& workers)
    : context_(context), opener_(opener), cache_(cache), workers_(workers) {}

SrsHandle Preloads::preload(const SrsFile& source, Completion ready) {
  // After every job of its class, and with a number that no job has.
  const Rank rank{source.priority, kNever, ~std::uint64_t{0}, ~++last_preload_};
  return loading_.emplace_back(cache_.claim(source, rank), std::move(ready)).claim.entry();
}

void Preloads::keep(const SrsFile& source) {
  if (const SrsHandle entry = cache_.find(source); entry && entry->kept) return;
  ++keeping_;
  if (attempt([&] { preload(source, [this](const MaybeError&) { --keeping_; }); })) --keeping_;
}

void Preloads::apply_config() {
  context_.status.failed_preloads.clear();
  named_.clear();
  if (context_.config.preload.empty()) cache_.set_preloaded({});
  for (const std::string& name : context_.config.preload) {
    ++configured_;
    const auto opened = [this, name](const MaybeError& failure, const SrsFile& source) {
      const MaybeError refusal = failure ? failure : attempt([&] {
        named_.insert(preload(source, std::bind_front(&Preloads::on_configured, this, name))->id);
      });
      if (!refusal) {
        // Those of the earlier setting stay until this one's are all known.
        std::set<SrsId> both = named_;
        for (const SrsHandle& entry : cache_.entries()) {
          if (entry->preloaded) both.insert(entry->id);
        }
        cache_.set_preloaded(both);
        return;
      }
      ++context_.status.totals.srs_load_failures;
      on_configured(name, refusal);
    };
    opener_.open(Priority::bulk, std::bind_front(open_configured, context_.config.params_dir, name),
                 opened);
  }
}

/// An agent that lacks one file still has to prove with the others.
void Preloads::on_configured(const std::string& name, const MaybeError& failure) {
  if (failure) {
    context_.note_problem("cannot preload " + name, *failure);
    context_.status.failed_preloads.push_back(name);
  }
  if (--configured_ != 0) return;
  cache_.set_preloaded(named_);
  for (const SrsHandle& entry : cache_.entries()) {
    if (!entry->preloaded || !entry->settled() || entry->whole()) continue;
    log::warn("only {} of the {} of {} fit in host memory, so the rest streams from its file",
              format_bytes(entry->holdings.kept_bytes), format_bytes(entry->holdings.bytes),
              entry->source.name);
  }
}

void Preloads::advance() {
  std::erase_if(loading_, [this](Loading& each) {
    const SrsEntry& entry = *each.claim.entry();
    if (!entry.ready() || !entry.settled()) return false;
    workers_.make_resident(entry, entry.source.priority);
    if (each.ready) when_on_devices_.push_back(std::move(each.ready));
    return true;
  });
  if (when_on_devices_.empty() || workers_.uploading()) return;
  for (const Completion& ready : std::exchange(when_on_devices_, {})) ready(std::nullopt);
}

void Preloads::fail(const SrsEntry& entry, const Error& error) {
  std::erase_if(loading_, [&](const Loading& each) {
    if (each.claim.entry()->id != entry.id) return false;
    if (each.ready) each.ready(error);
    return true;
  });
}

}  // namespace sealant::agent
