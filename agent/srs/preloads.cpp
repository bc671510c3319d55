#include "agent/srs/preloads.h"

#include "agent/srs/files.h"

namespace sealant::agent {

Preloads::Preloads(Context& context, SrsCache& cache, Workers& workers,
                   std::function<void(const SrsFile&)> on_preload)
    : context_(context),
      cache_(cache),
      workers_(workers),
      on_preload_(std::move(on_preload)),
      openers_(context.loop, "srs open", 1, ThreadPool::Reserve::for_posts) {}

void Preloads::open(Priority priority, std::function<SrsFile()> open, Opened opened) {
  const auto source = std::make_shared<SrsFile>();
  openers_.run(
      priority, [source, open = std::move(open)] { *source = open(); },
      [source, opened = std::move(opened)](const MaybeError& failure) {
        opened(failure, std::exchange(*source, {}));
      });
}

void Preloads::preload(const SrsFile& source, Completion ready) {
  Completion loaded;
  if (ready) {
    loaded = [this, ready = std::move(ready)](const MaybeError& failure) {
      when_prepared_.emplace_back([=] { ready(failure); });
    };
  }
  cache_.preload(cache_.admit(source, source.priority), source.priority, std::move(loaded));
  on_preload_(source);
}

void Preloads::apply_config() {
  context_.status.failed_preloads.clear();
  for (const std::string& name : context_.config.preload) {
    ++configured_;
    // An agent that lacks one file still has to prove with the others.
    const Completion ready = [this, name](const MaybeError& failure) {
      --configured_;
      if (!failure) return;
      context_.note_problem("cannot preload " + name, *failure);
      context_.status.failed_preloads.push_back(name);
    };
    open(Priority::bulk, std::bind_front(open_configured, context_.config.params_dir, name),
         [this, ready](const MaybeError& failure, const SrsFile& source) {
           const MaybeError refusal = failure ? failure : attempt([&] { preload(source, ready); });
           if (!refusal) return;
           ++context_.status.totals.srs_load_failures;
           ready(refusal);
         });
  }
}

void Preloads::advance() {
  if (when_prepared_.empty() || workers_.preparing()) return;
  for (const Action& action : std::exchange(when_prepared_, {})) action();
}

}  // namespace sealant::agent
