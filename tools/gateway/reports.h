// The answers that describe: a job's result, the status and the metrics.
#pragma once

#include <optional>
#include <string>

#include "ipc/queue/reader.h"
#include "proving.pb.h"
#include "tools/gateway/jobs.h"

namespace sealant::gateway {

/// What the agent publishes. Nothing where none has run.
using AgentReport = std::optional<ipc::queue::Report>;
AgentReport read_agent(const Options& options);

/// The agent's entry for these parameters, if it runs and has loaded them.
const ipc::queue::Srs* find_loaded(const AgentReport& agent, const filecoin::Circuit& circuit);

cuzk::v1::AwaitProofResponse describe(const std::string& id, const JobResult& result);

/// The queues count the gateway's own jobs, so Curio gets its answer while the agent restarts too.
cuzk::v1::StatusResponse status_of(const Census& census, const AgentReport& agent,
                                   Nanoseconds uptime);

/// The agent's metrics and then the gateway's, in Prometheus's text format.
std::string metrics_of(const Census& census, const AgentReport& agent);

}  // namespace sealant::gateway
