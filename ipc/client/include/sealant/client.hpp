// Sealant's client for C++17: owners and exceptions over <sealant/client.h>, which has the details.
#pragma once

#include <sealant/client.h>

#include <array>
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
#include <utility>
#include <vector>

namespace sealant::client {

using Scalar = sealant_scalar;
using Proof = sealant_proof;

class Error : public std::runtime_error {
 public:
  Error(sealant_code code, const char* message, std::vector<std::uint64_t> faulty_sectors = {})
      : std::runtime_error(message), code_(code), faulty_sectors_(std::move(faulty_sectors)) {}
  [[nodiscard]] sealant_code code() const { return code_; }
  /// Of a PoSt: every sector whose vanilla proof does not hold.
  [[nodiscard]] const std::vector<std::uint64_t>& faulty_sectors() const { return faulty_sectors_; }

 private:
  sealant_code code_;
  std::vector<std::uint64_t> faulty_sectors_;
};

inline void check(sealant_code code) {
  if (code == SEALANT_OK) return;
  std::size_t count = 0;
  const std::uint64_t* sectors = sealant_last_faulty_sectors(&count);
  throw Error(code, sealant_last_error(), {sectors, sectors + count});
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

/// If it throws, the job is cancelled and the call throws the same.
using ProgressHandler = std::function<void(std::size_t proved, std::string_view waits_for)>;

struct Job {
  std::string srs;
  std::vector<Partition> partitions;
  Priority priority = Priority::infer;
  std::chrono::milliseconds deadline{};  ///< From now; zero for none.
  ProgressHandler progress;
};

enum class Kind : std::uint8_t { porep = 1, snap, window, winning };

using Bytes32 = std::array<std::uint8_t, 32>;

/// The members are those of sealant_vanilla_job.
struct VanillaJob {
  Kind kind = Kind::porep;
  std::uint32_t registered_proof = 0;
  std::vector<std::string_view> vanilla_proofs;
  std::optional<Bytes32> prover_id;
  std::optional<std::uint64_t> sector;
  std::optional<Bytes32> randomness;
  std::uint32_t first_partition = 0;
  std::optional<Bytes32> comm_r_old;
  std::optional<Bytes32> comm_r_new;
  std::optional<Bytes32> comm_d_new;
  std::string srs;
  std::optional<Scalar> r;
  std::optional<Scalar> s;
  std::chrono::milliseconds deadline{};
  ProgressHandler progress;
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
    Call call{job.progress, nullptr};
    const std::vector<sealant_partition> partitions(job.partitions.begin(), job.partitions.end());
    const sealant_job plain{sizeof plain,
                            job.srs.c_str(),
                            partitions.data(),
                            partitions.size(),
                            static_cast<std::uint64_t>(job.priority),
                            static_cast<std::uint64_t>(job.deadline.count()),
                            job.progress ? &Call::report : nullptr,
                            &call};
    return call.run(sealant_prove, client_.get(), plain);
  }

  Result prove_vanilla(const VanillaJob& job) {
    Call call{job.progress, nullptr};
    std::vector<sealant_bytes> proofs;
    proofs.reserve(job.vanilla_proofs.size());
    for (const std::string_view proof : job.vanilla_proofs) {
      proofs.push_back({proof.data(), proof.size()});
    }
    const auto address = [](const auto& value) { return value ? &*value : nullptr; };
    const auto bytes = [](const auto& value) { return value ? value->data() : nullptr; };
    const sealant_vanilla_job plain{sizeof plain,
                                    static_cast<std::uint64_t>(job.kind),
                                    job.registered_proof,
                                    proofs.data(),
                                    proofs.size(),
                                    bytes(job.prover_id),
                                    address(job.sector),
                                    bytes(job.randomness),
                                    job.first_partition,
                                    bytes(job.comm_r_old),
                                    bytes(job.comm_r_new),
                                    bytes(job.comm_d_new),
                                    job.srs.c_str(),
                                    address(job.r),
                                    address(job.s),
                                    static_cast<std::uint64_t>(job.deadline.count()),
                                    job.progress ? &Call::report : nullptr,
                                    &call};
    return call.run(sealant_prove_vanilla, client_.get(), plain);
  }

 private:
  struct Free {
    void operator()(sealant_client* client) const { sealant_close(client); }
    void operator()(sealant_result* result) const { sealant_result_free(result); }
  };

  /// Carries an exception around the C frames.
  struct Call {
    const ProgressHandler& progress;
    std::exception_ptr failure;

    static int report(void* context, std::size_t proved, const char* waits_for) {
      Call& call = *static_cast<Call*>(context);
      try {
        call.progress(proved, waits_for);
      } catch (...) {
        call.failure = std::current_exception();
      }
      return call.failure ? 1 : 0;
    }

    template <class Function, class PlainJob>
    Result run(Function prove, sealant_client* client, const PlainJob& job) {
      sealant_result* raw = nullptr;
      const sealant_code code = prove(client, &job, &raw);
      const std::unique_ptr<sealant_result, Free> owner(raw);
      if (failure) std::rethrow_exception(failure);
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
  };

  std::unique_ptr<sealant_client, Free> client_;
};

}  // namespace sealant::client
