// The C interface: it checks pointers and sizes, and turns exceptions into codes.
#include <sealant/client.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <limits>
#include <memory>
#include <mutex>
#include <new>

#include "ipc/client/client.h"
#include "ipc/sealed_file.h"
#include "ipc/witness/file.h"
#include "ipc/witness/scalar.h"

using sealant::Code;
using sealant::Error;
namespace ipc = sealant::ipc;
namespace witness = sealant::witness;

struct sealant_client {
  explicit sealant_client(ipc::ClientOptions options) : client(std::move(options)) {}

  std::mutex mutex;
  ipc::Client client;
};

namespace {

static_assert(sizeof(sealant_scalar) == sizeof(witness::Scalar));
static_assert(sizeof(sealant_proof) == sizeof(ipc::Proof));

thread_local std::string last_error;
thread_local std::vector<std::uint64_t> last_faulty_sectors;

template <class Body>
sealant_code guarded(Body body) noexcept {
  const auto fail = [](Code code, const char* message,
                       std::span<const std::uint64_t> sectors = {}) {
    try {
      last_faulty_sectors.assign(sectors.begin(), sectors.end());
      last_error = message;
    } catch (const std::bad_alloc&) {
      last_error.clear();
    }
    return static_cast<sealant_code>(code);
  };
  try {
    body();
    return SEALANT_OK;
  } catch (const Error& error) {
    return fail(error.code(), error.what(), error.faulty_sectors());
  } catch (const std::bad_alloc&) {
    return fail(Code::out_of_memory, "This process has run out of memory.");
  } catch (const std::exception& error) {
    return fail(Code::internal, error.what());
  }
}

template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) throw Error(Code::bad_argument, std::string(name) + " must not be null.");
  return pointer;
}

/// The caller's struct as this version has it. Members that an earlier version lacks are zero, and
/// a later version must leave its new ones zero.
template <class T>
T sized(const T* given, const char* name) {
  constexpr std::size_t kMaxStructBytes = 4096;
  const std::size_t size = required(given, name)->struct_size;
  if (size <= sizeof size || size % alignof(T) != 0 || size > kMaxStructBytes) {
    throw Error(Code::bad_argument, std::string("Set struct_size to sizeof(") + name + ").");
  }
  const auto* bytes = reinterpret_cast<const char*>(given);
  const std::size_t known = std::min(size, sizeof(T));
  if (std::any_of(bytes + known, bytes + size, [](char byte) { return byte != 0; })) {
    throw Error(Code::unsupported_version,
                std::string(name) + " uses members that this library lacks. Upgrade it.");
  }
  T whole{};
  std::memcpy(&whole, bytes, known);
  return whole;
}

std::span<const witness::Scalar> scalars(const sealant_scalar* values, std::size_t count,
                                         const char* name) {
  if (count == 0) return {};
  return {reinterpret_cast<const witness::Scalar*>(required(values, name)), count};
}

std::span<const std::uint64_t> bits(const std::uint64_t* words, std::size_t count,
                                    const char* name) {
  if (count == 0) return {};
  return {required(words, name), (count + 63) / 64};
}

std::optional<witness::Scalar> optional_scalar(const sealant_scalar* value) {
  if (value == nullptr) return std::nullopt;
  return std::to_array(value->limbs);
}

ipc::Partition convert(const sealant_partition& p, std::deque<witness::File>& files) {
  ipc::Partition out{{}, optional_scalar(p.r), optional_scalar(p.s)};
  if (p.witness_file != nullptr) {
    out.witness = &files.emplace_back(p.witness_file);
    return out;
  }
  out.witness = witness::Source{scalars(p.inputs, p.input_count, "inputs"),
                                scalars(p.aux, p.aux_count, "aux"),
                                scalars(p.a, p.row_count, "a"),
                                scalars(p.b, p.row_count, "b"),
                                scalars(p.c, p.row_count, "c"),
                                bits(p.a_aux_density, p.aux_count, "a_aux_density"),
                                bits(p.b_input_density, p.input_count, "b_input_density"),
                                bits(p.b_aux_density, p.aux_count, "b_aux_density")};
  return out;
}

ipc::Job convert(const sealant_job& job, std::deque<witness::File>& files) {
  if (job.priority > SEALANT_PRIORITY_WINNING_POST) {
    throw Error(Code::bad_argument, "priority must be one of SEALANT_PRIORITY_*.");
  }
  ipc::Job out{
      required(job.srs, "srs"), {}, static_cast<ipc::Priority>(job.priority), job.deadline_ms};
  // The caller's version of the struct decides the stride.
  const auto* next = reinterpret_cast<const char*>(job.partitions);
  for (std::size_t i = 0; i < job.partition_count; ++i) {
    const auto partition =
        sized(reinterpret_cast<const sealant_partition*>(next), "sealant_partition");
    out.partitions.push_back(convert(partition, files));
    next += partition.struct_size;
  }
  return out;
}

std::optional<sealant::filecoin::Bytes32> optional_bytes(const std::uint8_t* bytes) {
  if (bytes == nullptr) return std::nullopt;
  sealant::filecoin::Bytes32 out{};
  std::copy_n(bytes, out.size(), out.begin());
  return out;
}

ipc::VanillaJob convert(const sealant_vanilla_job& job) {
  if (job.kind < SEALANT_KIND_POREP || job.kind > SEALANT_KIND_WINNING) {
    throw Error(Code::bad_argument, "kind must be one of SEALANT_KIND_*.");
  }
  if (std::max(job.registered_proof, job.first_partition) >
      std::numeric_limits<std::uint32_t>::max()) {
    throw Error(Code::bad_argument, "registered_proof and first_partition must be below 2^32.");
  }
  std::vector<std::string_view> pieces;
  for (std::size_t i = 0; i < job.vanilla_proof_count; ++i) {
    const sealant_bytes& piece = required(job.vanilla_proofs, "vanilla_proofs")[i];
    pieces.emplace_back(static_cast<const char*>(required(piece.data, "data")), piece.size);
  }
  return {{static_cast<sealant::filecoin::Kind>(job.kind), std::uint32_t(job.registered_proof),
           optional_bytes(job.prover_id),
           job.sector != nullptr ? std::optional(*job.sector) : std::nullopt,
           optional_bytes(job.randomness), std::uint32_t(job.first_partition),
           optional_bytes(job.comm_r_old), optional_bytes(job.comm_r_new),
           optional_bytes(job.comm_d_new)},
          std::make_shared<sealant::Fd>(ipc::make_sealed_file(pieces)),
          job.srs != nullptr ? job.srs : "",
          job.deadline_ms,
          optional_scalar(job.r),
          optional_scalar(job.s)};
}

ipc::Client::Observer observer(sealant_progress progress, void* context) {
  return [=](const ipc::JobProgress& now) {
    if (progress != nullptr && progress(context, now.proved, now.waits_for.c_str()) != 0) {
      throw Error(Code::cancelled, "The caller cancelled the job.");
    }
  };
}

/// Owns what its base points to.
struct Result : sealant_result {
  explicit Result(ipc::Outcome given) : sealant_result{}, outcome(std::move(given)) {
    for (const auto& [name, ns] : outcome.phases) named_phases.push_back({name.c_str(), ns});
    job_id = outcome.job_id;
    proofs = reinterpret_cast<const sealant_proof*>(outcome.proofs.data());
    proof_count = outcome.proofs.size();
    phases = named_phases.data();
    phase_count = named_phases.size();
    wall_ns = outcome.wall_ns;
  }

  ipc::Outcome outcome;
  std::vector<sealant_phase> named_phases;
};

template <class Call>
sealant_code with_client(sealant_client* client, Call call) {
  return guarded([&] {
    const std::scoped_lock lock(required(client, "client")->mutex);
    call(client->client);
  });
}

}  // namespace

const char* sealant_code_name(sealant_code code) {
  if (code == SEALANT_OK) return "ok";
  // The names are literals, so each ends in a null.
  return name(static_cast<Code>(std::clamp(code, 0, 0xffff))).data();
}

const char* sealant_last_error() { return last_error.c_str(); }

sealant_code sealant_scalar_from_bytes(const uint8_t bytes[32], sealant_scalar* scalar) {
  return guarded([&] {
    const auto value =
        witness::scalar_from_bytes(std::span<const uint8_t, 32>(required(bytes, "bytes"), 32));
    if (!value)
      throw Error(Code::value_not_in_field, "The number is not below the field's modulus.");
    std::ranges::copy(*value, required(scalar, "scalar")->limbs);
  });
}

sealant_code sealant_open(const sealant_options* options, sealant_client** client) {
  return guarded([&] {
    *required(client, "client") = nullptr;
    const sealant_options given =
        options != nullptr ? sized(options, "sealant_options") : sealant_options{};
    ipc::ClientOptions converted{given.runtime_dir != nullptr ? given.runtime_dir : "",
                                 given.name != nullptr ? given.name : "", std::nullopt,
                                 static_cast<unsigned>(given.threads)};
    if (given.reconnect_timeout_ms != 0) {
      converted.reconnect_timeout_ms = std::max<std::int64_t>(given.reconnect_timeout_ms, 0);
    }
    auto opened = std::make_unique<sealant_client>(std::move(converted));
    opened->client.connect();
    *client = opened.release();
  });
}

void sealant_close(sealant_client* client) { delete client; }

sealant_code sealant_preload(sealant_client* client, const char* srs, int wait) {
  return with_client(client, [&](ipc::Client& it) { it.preload(required(srs, "srs"), wait != 0); });
}

sealant_code sealant_evict(sealant_client* client, const char* srs) {
  return with_client(client, [&](ipc::Client& it) { it.evict(required(srs, "srs")); });
}

sealant_code sealant_prove(sealant_client* client, const sealant_job* job,
                           sealant_result** result) {
  if (result != nullptr) *result = nullptr;
  return with_client(client, [&](ipc::Client& it) {
    required(result, "result");
    std::deque<witness::File> files;
    const sealant_job given = sized(job, "sealant_job");
    *result = new Result(it.prove(convert(given, files), observer(given.progress, given.context)));
  });
}

sealant_code sealant_prove_vanilla(sealant_client* client, const sealant_vanilla_job* job,
                                   sealant_result** result) {
  if (result != nullptr) *result = nullptr;
  return with_client(client, [&](ipc::Client& it) {
    required(result, "result");
    const sealant_vanilla_job given = sized(job, "sealant_vanilla_job");
    *result = new Result(it.prove_vanilla(convert(given), observer(given.progress, given.context)));
  });
}

const uint64_t* sealant_last_faulty_sectors(size_t* count) {
  if (count != nullptr) *count = last_faulty_sectors.size();
  return last_faulty_sectors.data();
}

void sealant_result_free(sealant_result* result) { delete static_cast<Result*>(result); }
