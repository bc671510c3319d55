#include "agent/vanilla/vanilla_source.h"

#include <algorithm>
#include <bit>

#include "agent/srs/files.h"
#include "io/base/text.h"
#include "ipc/witness/scalar.h"
#include "prover/host_memory.h"
#include "prover/parallel.h"

namespace sealant::agent {
namespace {

/// Enough to fill the default pool with one seal's partitions, so that later jobs get only the
/// segments that earlier ones cannot use.
constexpr std::size_t kLeasesAhead = 32;

/// Runs `work` on one of `threads`, and its share of the cores by the job's class.
void run_on_cores(ThreadPool& threads, const Context& context, Stage stage, Priority priority,
                  Action work, Completion done) {
  const prover::Urgency urgency = priority == Priority::winning_post  ? prover::Urgency::high
                                  : priority == Priority::window_post ? prover::Urgency::normal
                                                                      : prover::Urgency::background;
  const auto run = [&context, stage, priority, urgency, work = std::move(work)] {
    context.before(stage, priority);
    prover::with_urgency(urgency, work);
  };
  threads.run(priority, run, std::move(done));
}

void require_going_on(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Error(Code::cancelled, "its job has ended");
}

/// A private copy, since the parser wants padding and the client's pages could be swapped out.
filecoin::Generator read_proofs(const filecoin::Statement& statement, int fd, std::uint64_t bytes,
                                const std::stop_token& stop, filecoin::ChallengeRule rule,
                                filecoin::Scope scope) {
  require_going_on(stop);
  const io::File file(fd, "the vanilla proofs");
  const prover::HostMemory memory(bytes + filecoin::kVanillaPadding);
  prover::parallel_ranges(bytes, 4 * kMiB, [&](std::size_t begin, std::size_t end) {
    file.read(begin, memory.bytes().subspan(begin, end - begin));
  });
  return {statement, memory.bytes().first(bytes), stop, rule, scope};
}

prover::Fr given_or_random(const std::optional<witness::Scalar>& given) {
  return std::bit_cast<prover::Fr>(given ? *given : witness::random_scalar());
}

}  // namespace

VanillaSource::VanillaSource(VanillaTools& tools, ipc::OpenVanillaJob request, Fd file,
                             std::uint64_t file_bytes)
    : tools_(tools),
      request_(std::move(request)),
      file_(std::make_shared<const Fd>(std::move(file))),
      file_bytes_(file_bytes),
      bytes_(peak_bytes()) {}

std::uint64_t VanillaSource::peak_bytes() const {
  return filecoin::reading_bytes(request_.statement.kind, file_bytes_);
}

void VanillaSource::job_opened(const Job& job) { rank_ = job.rank; }

/// Whether any partition may still have to be written.
bool VanillaSource::needed() const {
  const Job* open = job();
  if (open == nullptr) return false;
  const std::size_t being_proved = open->leases.size() - open->open_leases;
  return open->partitions() == 0 || open->proved + being_proved < open->partitions();
}

UserWish VanillaSource::wish() const {
  return {state_, bytes_, needed() ? std::optional(rank_) : std::nullopt};
}

void VanillaSource::follow(UserStep step) {
  const bool is_new = std::exchange(step_, step) != step;
  if (!needed()) {
    const bool holds =
        state_ == LoadState::loaded || (state_ == LoadState::absent && file_ && job() == nullptr);
    if (holds && being_written_.empty()) unload();
    return;
  }
  if (step == UserStep::load) read();
  if (is_new) tools_.jobs.set_reading(rank_.job, !ready());
  if (ready()) request_leases();
}

bool VanillaSource::ready() const { return state_ == LoadState::loaded; }

std::string VanillaSource::obstacle() const {
  if (state_ != LoadState::absent) return {};
  if (step_ != UserStep::wait) return "earlier jobs, before its vanilla proofs are read";
  return text("host memory: its vanilla proofs need {}", format_bytes(bytes_));
}

void VanillaSource::read() {
  state_ = LoadState::loading;
  // Behind other jobs the whole check costs no time, and bad proofs take no segments from them. A
  // WinningPoSt's takes no longer than waking the cores does, which its synthesis then finds awake.
  const bool starts_early =
      tools_.jobs.all().size() == 1 && request_.statement.kind != filecoin::Kind::winning;
  const auto contents = std::make_shared<std::shared_ptr<const Contents>>();
  const auto work = [contents, statement = request_.statement, file = file_, bytes = file_bytes_,
                     segment_bytes = tools_.context.host.segment_bytes, stop = stop_.get_token(),
                     rule = tools_.context.challenges,
                     scope = starts_early ? filecoin::Scope::start : filecoin::Scope::all] {
    filecoin::Generator generator = read_proofs(statement, file->get(), bytes, stop, rule, scope);
    const filecoin::Circuit circuit = generator.type().circuit;
    *contents = std::make_shared<const Contents>(std::move(generator), filecoin::shape_of(circuit),
                                                 filecoin::extents_of(circuit, segment_bytes));
  };
  run_on_cores(tools_.readers, tools_.context, Stage::reading, rank_.priority, work,
               [self = shared_from_this(), contents](const MaybeError& failure) {
                 self->on_read(failure, std::move(*contents));
               });
}

void VanillaSource::on_read(const MaybeError& failure, std::shared_ptr<const Contents> contents) {
  contents_ = std::move(contents);
  state_ = contents_ ? LoadState::loaded : LoadState::absent;
  const Job* open = job();
  if (open == nullptr) return;
  Jobs& jobs = tools_.jobs;
  if (failure) {
    jobs.fail(rank_.job, *failure);
    return;
  }
  const filecoin::Generator& generator = contents_->generator;
  bytes_ = generator.memory_bytes();
  jobs.set_subject(rank_.job, {generator.type(), generator.miner(), generator.sector()});
  jobs.set_reading(rank_.job, !ready());

  const auto check = [&] {
    require_shape(open->entry().source, generator.type().circuit, contents_->shape);
  };
  if (const MaybeError mismatch = attempt(check)) {
    jobs.fail(rank_.job, *mismatch);
  } else if (open->partitions() == 0) {
    jobs.begin(rank_.job, generator.partitions(), request_.proved);
  }
}

void VanillaSource::request_leases() {
  const auto segments = static_cast<std::uint32_t>(contents_->segments);
  for (const Job* open = job(); open != nullptr; open = job()) {
    const bool all_asked_for = open->proved + open->leases.size() >= open->partitions();
    if (all_asked_for || open->open_leases >= kLeasesAhead) return;
    tools_.jobs.request_lease(rank_.job, segments);
  }
}

void VanillaSource::fill(const Job& job, const Lease& lease) {
  std::uint32_t partition = 0;
  while (job.submitted.at(partition) || being_written_.contains(partition)) ++partition;
  const auto written = std::make_shared<WrittenPartition>(WrittenPartition{
      partition, {}, contents_->shape, given_or_random(request_.r), given_or_random(request_.s)});
  if (!request_.r && !request_.s) written->t = std::exchange(written->r, {});
  being_written_.insert(partition);

  std::vector<std::shared_ptr<PinnedSegment>> segments;
  segments.reserve(lease.segments.size());
  for (const SegmentIndex index : lease.segments) segments.push_back(tools_.segments.at(index));
  const auto work = [written, segments, contents = contents_, stop = stop_.get_token()] {
    require_going_on(stop);
    std::vector<std::byte*> extents;
    extents.reserve(segments.size());
    for (const auto& held : segments) extents.push_back(held->segment().memory().data());
    witness::ExtentWriter writer(extents, segments.front()->segment().memory().size());
    contents->generator.write(written->partition, writer, stop);
    if (writer.overflowed()) {
      throw Error(Code::internal, text("a witness of {} outgrew its {} segments",
                                       format_bytes(writer.total_bytes()), segments.size()));
    }
    written->used_bytes = writer.used_bytes();
  };
  const auto done = [self = shared_from_this(), written, id = lease.id](const MaybeError& failure) {
    Jobs& jobs = self->tools_.jobs;
    self->being_written_.erase(written->partition);
    if (self->job() != nullptr && !failure) {
      jobs.submit(id, std::move(*written));
      return;
    }
    jobs.release(id);
    if (self->job() != nullptr) jobs.fail(self->rank_.job, *failure);
  };
  run_on_cores(tools_.writers, tools_.context, Stage::synthesis, rank_.priority, work, done);
}

/// Giving back a gigabyte takes too long for the loop.
void VanillaSource::unload() {
  if (state_ == LoadState::absent) bytes_ = 0;
  state_ = LoadState::unloading;
  tools_.freer.run(
      rank_.priority,
      [contents = std::move(contents_), file = job() != nullptr ? nullptr : std::move(file_)] {},
      [self = shared_from_this()](const MaybeError&) {
        self->state_ = LoadState::absent;
        self->bytes_ = self->peak_bytes();
      });
}

}  // namespace sealant::agent
