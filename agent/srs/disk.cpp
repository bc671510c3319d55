#include "agent/srs/disk.h"

#include <cstdio>

#include "agent/format.h"
#include "agent/srs/files.h"
#include "prover/bases/files.h"
#include "prover/bases/store.h"

namespace sealant::agent {

SrsDisk::SrsDisk(Context& context, Trust& trust)
    : context_(context),
      trust_(trust),
      openers_(context.loop, "srs load", 1, ThreadPool::Reserve::for_posts),
      closers_(context.loop, "srs unload", 2, ThreadPool::Reserve::none),
      watcher_(context.loop, "srs watch", 1, ThreadPool::Reserve::none) {}

void SrsDisk::open(const SrsFile& source, Bases bases, Priority priority, Opened done) {
  const prover::OpenOptions options{
      .prepared_path =
          bases == Bases::original ? "" : prepared_path(context_.config.cache_dir, source),
      .piece_bytes = context_.host.piece_bytes(),
      .require_io_uring = context_.config.io_uring == "require"};
  const auto srs = std::make_shared<std::shared_ptr<const prover::Srs>>();
  const auto read = [=, this, required = context_.config.digests == "require"] {
    context_.before(Stage::disk, priority);
    // Its key must be the one that was judged. From here on, each read looks for writes.
    trust_.require_unchanged(source, required);
    auto opened =
        prover::open_srs(source.file->fd(), source.file_name, *context_.platform, options);
    trust_.require_unchanged(source, required);
    *srs = std::move(opened);
  };
  openers_.run(priority, read, [srs, done = std::move(done)](const MaybeError& failure) {
    done(failure, std::move(*srs));
  });
}

void SrsDisk::allow(const prover::Srs& srs, const Allowance& allowance) {
  srs.bases->allow({allowance.bytes, true, allowance.fill_page_cache});
}

Holdings SrsDisk::holdings(const prover::Srs& srs) const {
  const prover::PieceGrid& grid = srs.bases->grid();
  const prover::BaseStore::State state = srs.bases->state();
  const prover::BaseFiles::Report reads = srs.bases->files().report();
  return {.bytes = grid.bytes(),
          .h_bytes = grid.section(prover::Query::h).bytes(),
          .kept_bytes = state.kept_bytes,
          .piece_bytes = state.piece_bytes,
          .selection_bytes = state.selection_bytes,
          .read_bytes = reads.bytes_read,
          .filled = state.filled,
          .read_method = std::string(reads.slowest ? io::name(reads.slowest->method) : ""),
          .fallback = reads.slowest ? reads.slowest->fallback : "",
          .failure = state.failure,
          .prepared_failed = state.prepared_failed};
}

void SrsDisk::close(std::shared_ptr<const prover::Srs> srs, Action done) {
  // Unpinning takes seconds, so this thread waits to be the last owner: a lane must not be.
  const auto free = [this, last = std::make_shared<decltype(srs)>(std::move(srs))] {
    while (last->use_count() > 1 && !stopping_) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    last->reset();
  };
  closers_.run(Priority::bulk, free, [done = std::move(done)](const MaybeError&) { done(); });
}

void SrsDisk::if_changed(const SrsFile& source, Action changed) {
  const auto found = std::make_shared<bool>();
  watcher_.run(
      Priority::bulk, [found, file = source.file] { *found = has_changed(*file); },
      [found, changed = std::move(changed)](const MaybeError&) {
        if (*found) changed();
      });
}

void SrsDisk::reject_prepared(const SrsFile& source) {
  const std::string path = prepared_path(context_.config.cache_dir, source);
  const auto was_there = std::make_shared<bool>();
  const auto remove = [=] { *was_there = std::remove(path.c_str()) == 0 || errno != ENOENT; };
  closers_.run(Priority::bulk, remove, [=, this, name = source.name](const MaybeError&) {
    if (!*was_there) return;
    context_.note_problem(
        name,
        Error(Code::srs_corrupt,
              text("{} gave wrong proofs where the parameter file gives valid ones, so it is "
                   "deleted. Test this machine's memory, and run `sealant params prepare` again",
                   path)));
  });
}

}  // namespace sealant::agent
