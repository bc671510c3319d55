// Sealant's client for C++17: owners and exceptions over <sealant/client.h>, which has the details.
#pragma once

#include <sealant/client.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace sealant::client {

using Scalar = sealant_scalar;
using Proof = sealant_proof;

class Error : public std::runtime_error {
 public:
  Error(sealant_code code, const char* message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] sealant_code code() const { return code_; }

 private:
  sealant_code code_;
};

inline void check(sealant_code code) {
  if (code != SEALANT_OK) throw Error(code, sealant_last_error());
}

inline Scalar scalar(std::uint64_t value) {
  std::uint8_t bytes[32] = {};
  for (std::size_t i = 0; i < sizeof value; ++i)
    bytes[i] = static_cast<std::uint8_t>(value >> (8 * i));
  Scalar out{};
  check(sealant_scalar_from_bytes(bytes, &out));
  return out;
}

/// Borrows all that it points to.
struct Partition : sealant_partition {
  Partition() : sealant_partition{} { struct_size = sizeof(sealant_partition); }
  explicit Partition(const char* path) : Partition() { witness_file = path; }
};

enum class Priority : std::uint8_t { infer, bulk, window_post, winning_post };

struct Job {
  std::string srs;
  std::vector<Partition> partitions;
  Priority priority = Priority::infer;
  std::chrono::milliseconds deadline{};  ///< From now; zero for none.
  /// If it throws, the job is cancelled and prove() throws the same.
  std::function<void(std::size_t proved, std::string_view waits_for)> progress;
};

struct Phase {
  std::string name;
  std::chrono::nanoseconds duration;
};

struct Result {
  std::uint64_t job_id = 0;
  std::vector<Proof> proofs;
  std::vector<Phase> phases;  ///< They add up to `wall`.
  std::chrono::nanoseconds wall{};
};

struct Options {
  std::string runtime_dir;
  std::string name;
  std::optional<std::chrono::milliseconds> reconnect_timeout;
  unsigned threads = 0;
};

class Client {
 public:
  explicit Client(const Options& options = {}) {
    sealant_options plain{sizeof plain, options.runtime_dir.c_str(), options.name.c_str(), 0,
                          options.threads};
    if (const auto& timeout = options.reconnect_timeout) {
      plain.reconnect_timeout_ms = timeout->count() > 0 ? timeout->count() : -1;
    }
    sealant_client* client = nullptr;
    check(sealant_open(&plain, &client));
    client_.reset(client);
  }

  void preload(const std::string& srs, bool wait = true) {
    check(sealant_preload(client_.get(), srs.c_str(), wait ? 1 : 0));
  }
  void evict(const std::string& srs) { check(sealant_evict(client_.get(), srs.c_str())); }

  Result prove(const Job& job) {
    Call call{job, nullptr};
    const std::vector<sealant_partition> partitions(job.partitions.begin(), job.partitions.end());
    const sealant_job plain{sizeof plain,
                            job.srs.c_str(),
                            partitions.data(),
                            partitions.size(),
                            static_cast<std::uint64_t>(job.priority),
                            static_cast<std::uint64_t>(job.deadline.count()),
                            job.progress ? &Call::report : nullptr,
                            &call};
    sealant_result* raw = nullptr;
    const sealant_code code = sealant_prove(client_.get(), &plain, &raw);
    const std::unique_ptr<sealant_result, Free> owner(raw);
    if (call.failure) std::rethrow_exception(call.failure);
    check(code);
    Result result{raw->job_id,
                  {raw->proofs, raw->proofs + raw->proof_count},
                  {},
                  std::chrono::nanoseconds(raw->wall_ns)};
    for (std::size_t i = 0; i < raw->phase_count; ++i) {
      result.phases.push_back(
          {raw->phases[i].name, std::chrono::nanoseconds(raw->phases[i].duration_ns)});
    }
    return result;
  }

 private:
  struct Free {
    void operator()(sealant_client* client) const { sealant_close(client); }
    void operator()(sealant_result* result) const { sealant_result_free(result); }
  };

  /// Carries an exception around the C frames.
  struct Call {
    const Job& job;
    std::exception_ptr failure;

    static int report(void* context, std::size_t proved, const char* waits_for) {
      Call& call = *static_cast<Call*>(context);
      try {
        call.job.progress(proved, waits_for);
      } catch (...) {
        call.failure = std::current_exception();
      }
      return call.failure ? 1 : 0;
    }
  };

  std::unique_ptr<sealant_client, Free> client_;
};

}  // namespace sealant::client
