#include "agent/service.h"

#include "agent/limits.h"
#include "agent/srs/files.h"
#include "agent/system/host.h"
#include "agent/system/log.h"
#include "ipc/text.h"

namespace sealant::agent {
namespace {

constexpr Nanoseconds kGpuHangTimeout = 60 * kSecond;

template <class... Visitors>
struct Overloaded : Visitors... {
  using Visitors::operator()...;
};

ipc::queue::Srs describe_srs(const SrsEntry& entry) {
  constexpr std::array kStates = {"waiting", "loading", "loaded", "waiting"};
  constexpr std::array kDigests = {"unchecked", "unlisted", "checking", "ok", "mismatch"};
  return {entry.source.name,
          kStates.at(static_cast<std::size_t>(entry.state)),
          entry.bytes(),
          entry.loaded_bytes,
          entry.load_time,
          static_cast<std::uint32_t>(entry.jobs),
          entry.kept,
          entry.srs && entry.srs->insecure,
          entry.srs ? entry.srs->read_method : "",
          kDigests.at(static_cast<std::size_t>(entry.digest))};
}

}  // namespace

Service::Service(Context& context, const std::vector<WorkerPlan>& workers,
                 std::size_t most_connections)
    : context_(context),
      workers_(std::make_unique<Workers>(context, workers)),
      pool_(context),
      cache_(context, {[this](const SrsHandle& entry) { jobs_.srs_changed(*entry); },
                       [this](const SrsHandle& entry, const Error& error) {
                         jobs_.fail_if([&](const Job& job) { return job.entry == entry; }, error);
                       },
                       [this](const SrsHandle& entry, Priority priority) {
                         workers_->prepare(*entry, priority);
                       }}),
      connections_(context,
                   {ipc::kProtocolVersion, context.status.version, context.host.segment_bytes,
                    pool_.ledger().largest_lease(Priority::bulk)},
                   most_connections,
                   {std::bind_front(&Service::receive, this),
                    [this](ConnectionId id) { jobs_.connection_closed(id); }}),
      jobs_(context, connections_, pool_, cache_, *workers_),
      openers_(context.loop, "srs open", 2) {}

/// The lanes stop first: they read the pool and report to the jobs.
Service::~Service() { workers_.reset(); }

void Service::receive(const Client& client, ipc::Received& received) {
  const Request request{
      client, {client.connection, received.packet.request_id}, received.descriptors};
  const Caller caller = request.caller;
  std::visit(
      Overloaded{
          [&](const ipc::RequestLease& lease) { jobs_.request_lease(caller, lease); },
          [&](const ipc::ReleaseLease& lease) { jobs_.release_lease(caller, lease.lease_id); },
          [&](const ipc::SubmitPartition& partition) { jobs_.submit(caller, partition); },
          [&](const ipc::Cancel& cancel) { jobs_.cancel(client, caller, cancel.job_id); },
          [&](const auto& body) {
            if constexpr (requires { this->handle(request, body); }) {
              this->handle(request, body);
            } else {
              throw Error(Code::malformed_message,
                          text("a client may not send {} here", ipc::name(received.packet.body)));
            }
          }},
      received.packet.body);
}

std::function<void(const Outcome*)> Service::defer(const Request& request) {
  std::size_t& count = deferred_[request.caller.connection];
  if (count >= limits::kRequestsPerConnection) {
    throw Error(Code::limit_exceeded,
                text("this connection has {} unanswered requests, which is the limit", count));
  }
  ++count;
  return [this, caller = request.caller, who = request.client.label()](const Outcome* answer) {
    if (--deferred_.at(caller.connection) == 0) deferred_.erase(caller.connection);
    if (answer == nullptr) return;
    if (*answer) context_.note_problem("refused " + who, **answer);
    connections_.answer(caller, *answer);
  };
}

void Service::open_srs(Priority priority, std::function<SrsFile()> open, Opened opened) {
  const auto source = std::make_shared<SrsFile>();
  openers_.run(
      priority, [source, open = std::move(open)] { *source = open(); },
      [source, opened = std::move(opened)](const Outcome& failure) { opened(failure, *source); });
}

void Service::open_srs(const Request& request, const ipc::SrsRef& ref, Priority priority,
                       Opened opened) {
  std::function<SrsFile()> open;
  if (ref.by_descriptor) {
    open = [fd = std::make_shared<ipc::Fd>(std::move(request.descriptors.at(0))),
            label = ref.name] { return open_passed(fd->get(), label); };
  } else {
    open = std::bind_front(open_named, context_.config.params_dir, ref.name, request.client);
  }
  open_srs(priority, std::move(open), std::move(opened));
}

void Service::refuse_if_draining(Priority priority) const {
  if (!context_.status.draining || (stopping_ && priority == Priority::winning_post)) return;
  throw Error(Code::draining, stopping_ ? "the agent is stopping and takes no new jobs"
                                        : "the agent is draining and takes no new jobs: "
                                          "`sealant drain --resume` ends that");
}

void Service::handle(const Request& request, const ipc::OpenJob& open) {
  // A job that leaves its class to the agent may well be a WinningPoSt.
  const Priority at_most =
      open.priority == Priority::infer ? Priority::winning_post : open.priority;
  refuse_if_draining(at_most);
  if (open.partitions == 0) throw Error(Code::bad_argument, "a job needs at least one partition");
  if (open.partitions > limits::kPartitionsPerJob) {
    throw Error(Code::limit_exceeded,
                text("the job has {} partitions and the limit is {}: split it", open.partitions,
                     limits::kPartitionsPerJob));
  }
  const auto opened = [this, open, client = request.client, caller = request.caller,
                       done = defer(request)](const Outcome& failure, const SrsFile& source) {
    const Outcome refusal = failure ? failure : attempt([&] {
      ipc::OpenJob classed = open;
      if (open.priority == Priority::infer) classed.priority = source.priority;
      refuse_if_draining(classed.priority);
      if (connections_.is_open(caller.connection)) jobs_.open(client, caller, classed, source);
    });
    done(refusal ? &refusal : nullptr);
  };
  open_srs(request, open.srs, at_most, opened);
}

/// Calls `ready`, unless it is empty, when the SRS is loaded and on the idle devices.
void Service::preload(const SrsFile& source, Completion ready) {
  Completion loaded;
  if (ready) {
    loaded = [this, ready = std::move(ready)](const Outcome& failure) {
      when_prepared_.emplace_back([=] { ready(failure); });
    };
  }
  cache_.preload(cache_.admit(source, source.priority), source.priority, std::move(loaded));
}

void Service::handle(const Request& request, const ipc::Preload& message) {
  const auto opened = [this, wait = message.wait, done = defer(request)](const Outcome& failure,
                                                                         const SrsFile& source) {
    const Completion answer = [done](const Outcome& outcome) { done(&outcome); };
    const Outcome refusal =
        failure ? failure : attempt([&] { preload(source, wait ? answer : nullptr); });
    if (refusal || !wait) answer(refusal);
  };
  open_srs(request, message.srs, Priority::bulk, opened);
}

void Service::handle(const Request& request, const ipc::Evict& evict) {
  const auto opened = [this, ref = evict.srs, done = defer(request)](const Outcome& failure,
                                                                     const SrsFile& source) {
    const Outcome refusal = attempt([&] {
      // The name is the one that `sealant status` shows, whose file may be gone or elsewhere.
      const bool any = cache_.evict([&](const SrsFile& loaded) {
        return (!ref.by_descriptor && loaded.name == ref.name) ||
               (!failure && loaded.file->identity() == source.file->identity());
      });
      if (!any && failure) throw Error(*failure);
    });
    done(&refusal);
  };
  open_srs(request, evict.srs, Priority::bulk, opened);
}

void Service::handle(const Request& request, const ipc::Drain& drain) {
  if (!request.client.is_operator()) {
    throw Error(Code::permission_denied, "only root and the agent's own user may drain it");
  }
  if (!drain.resume) {
    when_drained_.emplace_back([done = defer(request)](const Outcome& end) { done(&end); });
    context_.status.draining = true;
    log::info("draining, as {} asked", request.client.label());
    return;
  }
  if (stopping_) refuse_if_draining();
  context_.status.draining = false;
  log::info("taking jobs again, as {} asked", request.client.label());
  for (const Completion& answer : std::exchange(when_drained_, {})) {
    answer(Error(Code::cancelled, "the drain was called off before the last job ended"));
  }
  connections_.answer(request.caller, std::nullopt);
}

void Service::apply_config() {
  workers_->reinstate();
  cache_.check_digests();
  for (const std::string& name : context_.config.preload) {
    ++configured_preloads_;
    // An agent that lacks one file still has to prove with the others.
    const Completion ready = [this, name](const Outcome& failure) {
      --configured_preloads_;
      if (failure) context_.note_problem("cannot preload " + name, *failure);
    };
    open_srs(Priority::bulk, std::bind_front(open_configured, context_.config.params_dir, name),
             [this, ready](const Outcome& failure, const SrsFile& source) {
               const Outcome refusal = failure ? failure : attempt([&] { preload(source, ready); });
               if (refusal) ready(refusal);
             });
  }
}

void Service::begin_stop() { stopping_ = context_.status.draining = true; }

void Service::fail_all_jobs(const Error& error) {
  jobs_.fail_if([](const Job&) { return true; }, error);
}

void Service::advance() {
  jobs_.advance();
  if (!when_prepared_.empty() && !workers_->preparing()) {
    for (const Action& action : std::exchange(when_prepared_, {})) action();
  }
  if (jobs_.size() == 0) {
    for (const Completion& answer : std::exchange(when_drained_, {})) answer(std::nullopt);
  }
}

void Service::tick(Nanoseconds elapsed) {
  connections_.tick();
  jobs_.tick();
  Nanoseconds limit = context_.config.hang_timeout;
  if (limit == 0) limit = context_.status.backend == "cpu" ? kNever : kGpuHangTimeout;
  if (const auto hung = workers_->find_hung(elapsed, limit)) {
    context_.note_problem("a device hangs",
                          Error(Code::device_lost, text("{} has made no progress for {}", *hung,
                                                        format_duration(limit))));
  }
}

bool Service::polling() const {
  return pool_.ledger().has_requests() && pool_.ledger().count(PoolLedger::State::draining) != 0;
}

void Service::describe() {
  ipc::queue::Snapshot& status = context_.status;
  status.devices = workers_->describe();
  jobs_.describe(status);
  status.srs.clear();
  for (const auto& [id, entry] : cache_.entries()) {
    const bool leaving = entry->state == SrsState::unloading && entry->jobs == 0 && !entry->preload;
    if (!leaving) status.srs.push_back(describe_srs(*entry));
  }

  ipc::queue::Memory& memory = status.memory;
  const ResidentMemory resident = resident_memory();
  memory.budget_bytes = context_.host.budget_bytes;
  memory.srs_bytes = cache_.bytes();
  memory.segment_bytes = context_.host.segment_bytes;
  memory.pool_bytes = pool_.bytes();
  memory.pool_used_bytes =
      pool_.bytes() - (pool_.ledger().count(PoolLedger::State::free) * memory.segment_bytes);
  memory.resident_bytes = resident.bytes;
  memory.peak_resident_bytes = std::max(memory.peak_resident_bytes, resident.peak_bytes);
}

}  // namespace sealant::agent
