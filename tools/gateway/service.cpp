#include "tools/gateway/service.h"

#include <grpcpp/grpcpp.h>
#include <grpcpp/passive_listener.h>
#include <grpcpp/resource_quota.h>

#include <atomic>
#include <chrono>
#include <format>

#include "io/base/text.h"
#include "proving.grpc.pb.h"
#include "tools/gateway/intake.h"
#include "tools/gateway/log.h"
#include "tools/gateway/reports.h"

namespace sealant::gateway {
namespace {

namespace wire = cuzk::v1;
using grpc::ServerContext;
using grpc::Status;

/// With these, gRPC reads a request only when the handler asks for it.
template <class Request, class Response>
using Stream = grpc::ServerUnaryStreamer<Request, Response>;

grpc::StatusCode status_code(Code code) {
  switch (code) {
    case Code::bad_argument:
      return grpc::INVALID_ARGUMENT;
    case Code::not_found:
      return grpc::NOT_FOUND;
    case Code::limit_exceeded:
    case Code::out_of_memory:
      return grpc::RESOURCE_EXHAUSTED;
    case Code::cancelled:
      return grpc::CANCELLED;
    case Code::no_agent:
    case Code::connection_lost:
    case Code::draining:
      return grpc::UNAVAILABLE;
    case Code::internal:
      return grpc::INTERNAL;
    default:
      return grpc::FAILED_PRECONDITION;
  }
}

/// Sends what `respond` returns, or what it throws.
template <class Request, class Response, class Respond>
Status answer(Stream<Request, Response>& stream, const Respond& respond) {
  try {
    stream.Write(respond(), grpc::WriteOptions().set_last_message());
    return Status::OK;
  } catch (const Error& error) {
    const std::string text = printable(error.what()) + " [" + std::string(name(error.code())) + "]";
    if (error.code() != Code::cancelled) log::warn("refused a call: " + text);
    return {status_code(error.code()), text};
  } catch (const std::exception& error) {
    return {grpc::INTERNAL, printable(error.what())};
  }
}

/// One of the calls that wait without being a job. Their number is bounded, so that they leave
/// threads for the PoSts.
class WaitingCall {
 public:
  explicit WaitingCall(std::atomic<std::size_t>& count) : count_(count) {
    if (++count_ <= limits::kWaitingCalls) return;
    --count_;
    throw Error(Code::limit_exceeded,
                std::format("{} calls wait already. Call again later.", limits::kWaitingCalls));
  }
  WaitingCall(const WaitingCall&) = delete;
  WaitingCall& operator=(const WaitingCall&) = delete;
  ~WaitingCall() { --count_; }

 private:
  std::atomic<std::size_t>& count_;
};

class Calls final : public wire::ProvingEngine::StreamedUnaryService {
 public:
  Calls(const Options& options, Jobs& jobs)
      : options_(options), jobs_(jobs), intake_(options.upload_timeout) {}

  Status StreamedProve(ServerContext* call,
                       Stream<wire::ProveRequest, wire::ProveResponse>* stream) override {
    return answer(*stream, [&] {
      const std::string id = receive(*call, *stream, [&](const wire::ProveRequest& request) {
        return jobs_.submit(read_request(request.submit())).id;
      });
      const auto result = jobs_.await(id, [&] { return call->IsCancelled(); });
      jobs_.drop(id);
      if (!result) throw Error(Code::cancelled, "The call has ended.");
      wire::ProveResponse response;
      *response.mutable_result() = describe(id, *result);
      return response;
    });
  }

  Status StreamedSubmitProof(
      ServerContext* call,
      Stream<wire::SubmitProofRequest, wire::SubmitProofResponse>* stream) override {
    return answer(*stream, [&] {
      const Jobs::Ticket ticket = receive(
          *call, *stream, [&](const auto& request) { return jobs_.submit(read_request(request)); });
      if (call->IsCancelled()) jobs_.drop(ticket.id);
      wire::SubmitProofResponse response;
      response.set_job_id(ticket.id);
      response.set_queue_position(static_cast<std::uint32_t>(ticket.ahead));
      return response;
    });
  }

  Status StreamedAwaitProof(
      ServerContext* call,
      Stream<wire::AwaitProofRequest, wire::AwaitProofResponse>* stream) override {
    return answer(*stream, [&] {
      const auto asked = receive(*call, *stream, [](const auto& request) {
        return std::pair(printable(request.job_id(), 80), request.timeout_ms());
      });
      const WaitingCall waiting(waiting_calls_);
      const Nanoseconds start = monotonic_ns();
      const auto result = jobs_.await(asked.first, [&] {
        const std::uint64_t waited_ms = (monotonic_ns() - start) / kMillisecond;
        return call->IsCancelled() || (asked.second != 0 && waited_ms >= asked.second);
      });
      if (result) return describe(asked.first, *result);
      wire::AwaitProofResponse response;
      response.set_job_id(asked.first);
      response.set_status(wire::AwaitProofResponse::TIMEOUT);
      return response;
    });
  }

  Status StreamedCancelProof(
      ServerContext* call,
      Stream<wire::CancelProofRequest, wire::CancelProofResponse>* stream) override {
    return answer(*stream, [&] {
      wire::CancelProofResponse response;
      response.set_was_running(receive(*call, *stream, [&](const auto& request) {
        return jobs_.cancel(request.job_id(), "CancelProof ended it.");
      }));
      return response;
    });
  }

  Status StreamedPreloadSRS(ServerContext* call,
                            Stream<wire::CircuitRequest, wire::PreloadResponse>* stream) override {
    return answer(*stream, [&] {
      const filecoin::Circuit circuit = receive(*call, *stream, named_circuit);
      const WaitingCall waiting(waiting_calls_);
      const Nanoseconds start = monotonic_ns();
      wire::PreloadResponse response;
      response.set_already_loaded(find_loaded(read_agent(options_), circuit) != nullptr);
      ipc::Client({.runtime_dir = options_.runtime_dir}).preload(circuit.file_name(), true);
      response.set_load_time_ms((monotonic_ns() - start) / kMillisecond);
      return response;
    });
  }

  Status StreamedEvictSRS(ServerContext* call,
                          Stream<wire::CircuitRequest, wire::EvictResponse>* stream) override {
    return answer(*stream, [&] {
      const filecoin::Circuit circuit = receive(*call, *stream, named_circuit);
      const WaitingCall waiting(waiting_calls_);
      const AgentReport agent = read_agent(options_);
      wire::EvictResponse response;
      if (const ipc::queue::Srs* srs = find_loaded(agent, circuit)) {
        response.set_was_loaded(true);
        response.set_freed_bytes(srs->bytes);
      }
      try {
        ipc::Client({.runtime_dir = options_.runtime_dir}).evict(circuit.file_name());
      } catch (const Error& error) {
        if (error.code() != Code::not_found) throw;
      }
      return response;
    });
  }

  Status StreamedGetStatus(ServerContext* call,
                           Stream<wire::EmptyRequest, wire::StatusResponse>* stream) override {
    return answer(*stream, [&] {
      receive(*call, *stream, ignored);
      return status_of(jobs_.census(), read_agent(options_), monotonic_ns() - started_at_);
    });
  }

  Status StreamedGetMetrics(ServerContext* call,
                            Stream<wire::EmptyRequest, wire::MetricsResponse>* stream) override {
    return answer(*stream, [&] {
      receive(*call, *stream, ignored);
      wire::MetricsResponse response;
      response.set_prometheus_text(metrics_of(jobs_.census(), read_agent(options_)));
      return response;
    });
  }

 private:
  static bool ignored(const wire::EmptyRequest& /*request*/) { return true; }

  static filecoin::Circuit named_circuit(const wire::CircuitRequest& request) {
    return read_circuit(request.circuit_id());
  }

  /// Reads the request in the call's turn, and returns what `use` makes of it. The request's memory
  /// is free again before the turn ends.
  template <class Request, class Response, class Use>
  std::invoke_result_t<Use, const Request&> receive(ServerContext& call,
                                                    Stream<Request, Response>& stream,
                                                    const Use& use) {
    std::optional<std::invoke_result_t<Use, const Request&>> made;
    intake_.in_turn({[&] { return call.IsCancelled(); }, [&] { call.TryCancel(); }}, [&] {
      Request request;
      if (!stream.Read(&request)) {
        throw Error(call.IsCancelled() ? Code::cancelled : Code::bad_argument,
                    "The request is no message of this call, or has over " +
                        format_bytes(limits::kMessageBytes) + ".");
      }
      made = use(request);
    });
    return *made;
  }

  const Options& options_;
  Jobs& jobs_;
  Intake intake_;
  std::atomic<std::size_t> waiting_calls_ = 0;
  const Nanoseconds started_at_ = monotonic_ns();
};

void set_limits(grpc::ServerBuilder& builder, const Options& options) {
  // More than all the calls that can wait together, so that a new one always gets a thread.
  const auto threads = static_cast<int>(options.max_seals + (2 * limits::kPosts) +
                                        (2 * limits::kWaitingUploads) + limits::kWaitingCalls);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(threads));
  builder.SetMaxReceiveMessageSize(limits::kMessageBytes);
  // A call that waits for its turn holds no more than this window, which the probe would widen. A
  // WinningPoSt fits in it.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, int{256 * kKiB});
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  // A compressed request could grow to any size. Curio sends none.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  // A machine that loses power closes no connection.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
}

}  // namespace

struct Service::Server {
  Server(const Options& options, Jobs& jobs) : calls(options, jobs) {}

  Calls calls;
  std::unique_ptr<grpc::experimental::PassiveListener> listener;
  std::unique_ptr<grpc::Server> grpc;
};

Service::Service(const Options& options, Jobs& jobs)
    : server_(std::make_unique<Server>(options, jobs)) {
  grpc::ServerBuilder builder;
  set_limits(builder, options);
  builder.RegisterService(&server_->calls);
  builder.experimental().AddPassiveListener(grpc::InsecureServerCredentials(), server_->listener);
  server_->grpc = builder.BuildAndStart();
  if (!server_->grpc) throw Error(Code::internal, "gRPC did not start. Its log above says why.");
}

Service::~Service() {
  server_->grpc->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(1));
}

void Service::serve(Fd connection) {
  const absl::Status status = server_->listener->AcceptConnectedFd(connection.get());
  if (status.ok()) {
    connection.release();
  } else {
    log::warn("cannot serve a connection: " + std::string(status.message()));
  }
}

}  // namespace sealant::gateway
