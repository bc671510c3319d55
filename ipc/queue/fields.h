// The members of snapshot.h, listed once for both writing and reading JSON.
#pragma once

#include <boost/describe/class.hpp>
#include <boost/describe/members.hpp>
#include <boost/mp11/algorithm.hpp>
#include <type_traits>

#include "io/base/json.h"
#include "ipc/queue/snapshot.h"

namespace sealant::ipc::queue {

BOOST_DESCRIBE_STRUCT(Device, (),
                      (id, name, state, job_id, phase, busy_ns, partitions, total_bytes,
                       budget_bytes, allocated_bytes, resident_bases_bytes, problem))
BOOST_DESCRIBE_STRUCT(Circuit, (), (name, problem))
BOOST_DESCRIBE_STRUCT(Fallback, (), (kind, reason))
BOOST_DESCRIBE_STRUCT(Memory, (),
                      (budget_bytes, srs_bytes, pool_bytes, pool_used_bytes, segment_bytes,
                       huge_pages, resident_bytes, peak_resident_bytes, vanilla_bytes,
                       usual_pool_bytes, preparing_bytes))
BOOST_DESCRIBE_STRUCT(Srs, (),
                      (name, state, bytes, loaded_bytes, load_ns, jobs, pinned, insecure,
                       read_method, digest, circuit, prepared, preloaded, read_bytes))
BOOST_DESCRIBE_STRUCT(Preparation, (), (circuit, thousandths_done, waits_for, automatic))
BOOST_DESCRIBE_STRUCT(Unprepared, (), (circuit, reason, remedy))
BOOST_DESCRIBE_STRUCT(Span, (), (phase, track, partition, start_at_ns, duration_ns))
BOOST_DESCRIBE_STRUCT(Job, (),
                      (id, client, pid, uid, priority, srs, partitions, partitions_done, phase,
                       waits_for, opened_at_ns, deadline_at_ns, remaining_ns, ended_at_ns, outcome,
                       spans, circuit, proof_type, miner, sector))
BOOST_DESCRIBE_STRUCT(Segment, (), (index, state, lease_id, job_id, pid, uid, used_bytes))
BOOST_DESCRIBE_STRUCT(Problem, (), (at_ns, job_id, code, message))
BOOST_DESCRIBE_STRUCT(Histogram, (), (counts, sum_ns))
BOOST_DESCRIBE_STRUCT(Totals, (),
                      (jobs, job_time, phase_time, partitions, srs_loads, srs_load_failures,
                       srs_evictions, preemptions, failed_checks, retries, missed_deadlines,
                       connections, socket_bytes, refusals, dropped_log_lines, client_fallbacks,
                       srs_read_bytes, disk_wait_ns))
BOOST_DESCRIBE_STRUCT(Snapshot, (),
                      (version, pid, backend, ready, draining, started_at_ns, taken_at_ns, clients,
                       devices, fallbacks, memory, srs, jobs, segments, totals, recent_jobs,
                       recent_errors, draining_all, failed_preloads, start_failed, preparation,
                       circuits, unprepared, params_dir))

/// Calls `visit(name, member)` for each member.
template <class T, class Visit>
void for_each_member(T& value, Visit visit) {
  using Members =
      boost::describe::describe_members<std::remove_const_t<T>, boost::describe::mod_public>;
  boost::mp11::mp_for_each<Members>(
      [&](auto member) { visit(member.name, value.*member.pointer); });
}

template <class T>
concept Described = boost::describe::has_describe_members<T>::value;

template <class T>
concept Map = requires { typename T::mapped_type; };

template <class T>
concept List = std::is_same_v<T, std::vector<typename T::value_type>>;

template <class T>
concept Optional = std::is_same_v<T, std::optional<typename T::value_type>>;

/// Any part of a snapshot.
template <class T>
Json to_json(const T& value) {
  if constexpr (Described<T>) {
    Json json = Json::object();
    for_each_member(value,
                    [&](const char* key, const auto& member) { json.set(key, to_json(member)); });
    return json;
  } else if constexpr (Map<T>) {
    Json json = Json::object();
    for (const auto& [key, element] : value) json.set(key, to_json(element));
    return json;
  } else if constexpr (List<T>) {
    Json json = Json::array();
    for (const auto& element : value) json.push(to_json(element));
    return json;
  } else if constexpr (Optional<T>) {
    return value ? to_json(*value) : Json();
  } else {
    return value;
  }
}

}  // namespace sealant::ipc::queue
