#include "ipc/witness/writer.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <limits>
#include <string>
#include <system_error>
#include <thread>

#include "io/base/error.h"
#include "ipc/witness/codes.h"
#include "ipc/witness/file.h"

namespace sealant::witness {
namespace {

// The values that have a code all differ in their lowest five bits, so one comparison classifies a
// scalar. An unused slot holds zero, which no scalar that maps there equals.
constexpr std::size_t kSlots = 32;

struct CodeTable {
  alignas(sizeof(Scalar)) std::array<Scalar, kSlots> values{};
  std::array<std::uint8_t, kSlots> codes{};
};

constexpr CodeTable kTable = [] {
  CodeTable table;
  for (std::size_t code = 1; code < kCodeValues.size(); ++code) {
    if (code == kEscapeCode) continue;
    const std::size_t slot = kCodeValues[code][0] % kSlots;
    table.values[slot] = kCodeValues[code];
    table.codes[slot] = static_cast<std::uint8_t>(code);
  }
  return table;
}();
static_assert(std::ranges::count(kTable.codes, 0) == kSlots - 14 && kTable.codes[0] == 0);

/// Has no branch: in real witnesses the next value cannot be predicted.
inline std::uint64_t code_of(const Scalar& value) {
  const std::size_t slot = value[0] % kSlots;
  const Scalar& known = kTable.values[slot];
  const std::uint64_t differs =
      (value[0] ^ known[0]) | (value[1] ^ known[1]) | (value[2] ^ known[2]) | (value[3] ^ known[3]);
  const std::uint64_t escape = 0 - static_cast<std::uint64_t>(differs != 0);
  return (escape & kEscapeCode) | (~escape & kTable.codes[slot]);
}

/// The top bit of each code that is an escape.
constexpr std::uint64_t escape_bits(std::uint64_t codes) {
  return codes & ~(codes << 1) & ~(codes << 2) & ~(codes << 3) & 0x8888888888888888;
}

/// Writes the codes with their padding, and counts the escapes.
std::uint32_t classify(std::span<const Scalar> values, std::uint64_t* words) {
  const std::size_t whole_words = values.size() / kCodesPerWord;
  std::uint64_t escapes = 0;
  for (std::size_t w = 0; w < whole_words; ++w) {
    std::uint64_t codes = 0;
    for (std::size_t i = 0; i < kCodesPerWord; ++i) {
      codes |= code_of(values[(w * kCodesPerWord) + i]) << (4 * i);
    }
    words[w] = codes;
    escapes += std::popcount(escape_bits(codes));
  }
  std::fill(words + whole_words, words + (code_bytes(std::uint32_t(values.size())) / 8), 0);
  for (std::size_t i = whole_words * kCodesPerWord; i < values.size(); ++i) {
    const std::uint64_t code = code_of(values[i]);
    words[whole_words] |= code << (4 * (i % kCodesPerWord));
    escapes += code == kEscapeCode ? 1 : 0;
  }
  return static_cast<std::uint32_t>(escapes);
}

/// Two to a byte, with their padding.
void pack_codes(std::span<const std::int8_t> codes, std::byte* out) {
  const std::size_t pairs = codes.size() / 2;
  for (std::size_t i = 0; i < pairs; ++i) {
    out[i] = static_cast<std::byte>((codes[2 * i] & 15) | ((codes[(2 * i) + 1] & 15) << 4));
  }
  std::fill(out + pairs, out + code_bytes(std::uint32_t(codes.size())), std::byte{0});
  if (codes.size() % 2 != 0) out[pairs] = static_cast<std::byte>(codes.back() & 15);
}

/// Returns where the payload goes.
std::byte* put(const BlockHeader& header, std::byte* out) {
  std::memcpy(out, &header, sizeof header);
  return out + sizeof header;
}

unsigned usable_cores() {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof set, &set) == 0) return CPU_COUNT(&set);
  return std::thread::hardware_concurrency();
}

/// Plain threads: the client library must not bring a thread pool into its host process.
void run_tasks(const std::vector<std::function<void()>>& tasks, unsigned threads) {
  constexpr std::size_t kTasksWorthAThread = 8;
  std::atomic<std::size_t> next = 0;
  std::exception_ptr failure;
  std::atomic_flag failed;
  const auto work = [&] {
    try {
      for (std::size_t i = next++; i < tasks.size(); i = next++) tasks[i]();
    } catch (...) {
      next = tasks.size();
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  };
  const std::size_t wanted = std::min<std::size_t>(threads != 0 ? threads : usable_cores(),
                                                   tasks.size() / kTasksWorthAThread);
  std::vector<std::thread> others;
  others.reserve(wanted);
  try {
    while (others.size() + 1 < wanted) others.emplace_back(work);
  } catch (const std::system_error&) {
    // Fewer threads do the same work.
  }
  work();
  for (std::thread& thread : others) thread.join();
  if (failure) std::rethrow_exception(failure);
}

std::array<std::pair<Vector, std::span<const Scalar>>, 5> scalar_vectors(const Source& source) {
  return {{{Vector::inputs, source.inputs},
           {Vector::aux, source.aux},
           {Vector::a, source.a},
           {Vector::b, source.b},
           {Vector::c, source.c}}};
}

/// Keeps the room wasted at an extent's end below about 3%.
std::uint32_t block_values_for(std::size_t extent_bytes) {
  const std::size_t values = extent_bytes / sizeof(Scalar) / 32 / 64 * 64;
  return static_cast<std::uint32_t>(std::clamp<std::size_t>(values, 64, kMaxBlockValues));
}

/// An extent is left only for a block that does not fit, so it wastes less than the largest one.
std::uint64_t extents_for(std::uint64_t bytes, std::size_t extent_bytes, std::size_t largest) {
  if (bytes <= extent_bytes) return 1;
  const std::uint64_t sure = extent_bytes - largest;
  return 1 + ((bytes - extent_bytes + sure - 1) / sure);
}

std::size_t raw_block_bytes(std::uint32_t values) {
  return sizeof(BlockHeader) + (values * sizeof(Scalar));
}

/// At least what a vector takes, given its payload before cutting: each block adds a header and
/// pads once.
std::uint64_t with_headers(std::uint64_t payload, std::uint64_t values,
                           std::uint32_t block_values) {
  return payload + ((values + block_values - 1) / block_values * 2 * sizeof(BlockHeader));
}

/// The share of values without a code: exact for short vectors, else rounded well up.
double escape_share(std::span<const Scalar> values) {
  constexpr std::size_t kSamples = 1 << 14;
  const std::size_t samples = std::min(values.size(), kSamples);
  const bool exact = samples == values.size();
  double escapes = 0;
  for (std::size_t i = 0; i < samples; ++i) {
    // Steps of the golden ratio cover the vector evenly and follow no period of a circuit.
    const std::size_t at = exact ? i : (((i * 0x9e3779b97f4a7c15) >> 32) * values.size()) >> 32;
    escapes += code_of(values[at]) == kEscapeCode ? 1 : 0;
  }
  if (!exact) escapes += (4 * std::sqrt(escapes)) + 8;
  return samples == 0 ? 0 : escapes / static_cast<double>(samples);
}

std::uint64_t bound_bytes(const Source& source, std::uint32_t block_values, bool sample) {
  std::uint64_t bytes = 0;
  for (const auto& [vector, values] : scalar_vectors(source)) {
    const double share = sample ? escape_share(values) : 1;
    const double packed = static_cast<double>(values.size()) * (0.5 + (share * sizeof(Scalar)));
    const auto payload = std::min(values.size_bytes(), static_cast<std::size_t>(packed) + 1);
    bytes += with_headers(payload, values.size(), block_values);
  }
  for (const std::size_t bits : {source.aux.size(), source.inputs.size(), source.aux.size()}) {
    bytes += with_headers(bits / 8, bits, block_values);
  }
  return bytes;
}

}  // namespace

Shape Source::shape() const {
  if (a.size() != b.size() || a.size() != c.size()) {
    throw Error(Code::bad_argument, "Vectors a, b and c differ in length: give each one per row.");
  }
  if (std::max({a.size(), inputs.size(), aux.size()}) > std::numeric_limits<std::uint32_t>::max()) {
    throw Error(Code::limit_exceeded, "A witness vector has 2^32 values or more.");
  }
  if (std::min(a_aux_density.size(), b_aux_density.size()) * 64 < aux.size() ||
      b_input_density.size() * 64 < inputs.size()) {
    throw Error(Code::bad_argument, "A density is too short: give it one bit per variable.");
  }
  return {std::uint32_t(a.size()), std::uint32_t(inputs.size()), std::uint32_t(aux.size())};
}

const Scalar& small_scalar(int value) { return kCodeValues[static_cast<unsigned>(value) & 15]; }

void Writer::append_block(Vector vector, std::uint32_t first, std::span<const Scalar> values) {
  std::array<std::uint64_t, kMaxBlockValues / kCodesPerWord> words;
  const auto count = static_cast<std::uint32_t>(values.size());
  const BlockHeader packed{
      kBlockMagic, vector, Encoding::packed, 0, first, count, classify(values, words.data()), {}};
  if (block_bytes(packed) >= raw_block_bytes(count)) {
    const BlockHeader raw{kBlockMagic, vector, Encoding::raw, 0, first, count, 0, {}};
    store(block_bytes(raw),
          [&](std::byte* out) { std::memcpy(put(raw, out), values.data(), values.size_bytes()); });
    return;
  }
  store(block_bytes(packed), [&](std::byte* out) {
    out = put(packed, out);
    std::memcpy(out, words.data(), code_bytes(count));
    out += code_bytes(count);
    for (std::size_t w = 0; w * kCodesPerWord < count; ++w) {
      for (std::uint64_t left = escape_bits(words[w]); left != 0; left &= left - 1) {
        std::memcpy(out, &values[(w * kCodesPerWord) + (std::countr_zero(left) / 4)],
                    sizeof(Scalar));
        out += sizeof(Scalar);
      }
    }
  });
}

void Writer::append(Vector vector, std::uint32_t first, std::span<const Scalar> values) {
  for (std::size_t at = 0; at < values.size(); at += block_values_) {
    const std::size_t count = std::min<std::size_t>(block_values_, values.size() - at);
    append_block(vector, static_cast<std::uint32_t>(first + at), values.subspan(at, count));
  }
}

void Writer::append_codes(Vector vector, std::uint32_t first, std::span<const std::int8_t> codes,
                          std::span<const Scalar> escapes) {
  while (!codes.empty()) {
    const auto part = codes.first(std::min<std::size_t>(block_values_, codes.size()));
    const auto count = static_cast<std::uint32_t>(part.size());
    const auto used = static_cast<std::uint32_t>(
        count == codes.size() ? escapes.size() : std::ranges::count(part, kEscapeCode));
    const BlockHeader header{kBlockMagic, vector, Encoding::packed, 0, first, count, used, {}};
    store(block_bytes(header), [&](std::byte* out) {
      out = put(header, out);
      pack_codes(part, out);
      std::ranges::copy(std::as_bytes(escapes.first(used)), out + code_bytes(count));
    });
    first += count;
    codes = codes.subspan(count);
    escapes = escapes.subspan(used);
  }
}

void Writer::append_bits(Vector vector, std::uint32_t first, std::uint32_t count,
                         std::span<const std::uint64_t> words) {
  for (std::size_t at = 0; at < count; at += block_values_) {
    const auto bits = static_cast<std::uint32_t>(std::min<std::size_t>(block_values_, count - at));
    const BlockHeader header{
        kBlockMagic, vector, Encoding::bits, 0, static_cast<std::uint32_t>(first + at), bits,
        0,           {}};
    store(block_bytes(header), [&](std::byte* out) {
      out = put(header, out);
      std::memset(out, 0, block_bytes(header) - sizeof header);
      std::memcpy(out, &words[at / 64], (bits + 7) / 8);
      if (bits % 8 != 0) out[bits / 8] &= static_cast<std::byte>((1U << (bits % 8)) - 1);
    });
  }
}

void Writer::append(const Source& source, unsigned threads) {
  const Shape shape = source.shape();
  const std::uint32_t task_values = kMaxBlockValues / block_values_ * block_values_;
  std::vector<std::function<void()>> tasks;
  for (const auto& [vector, values] : scalar_vectors(source)) {
    for (std::size_t at = 0; at < values.size(); at += task_values) {
      const std::size_t count = std::min<std::size_t>(task_values, values.size() - at);
      tasks.emplace_back([this, vector, at, part = values.subspan(at, count)] {
        append(vector, static_cast<std::uint32_t>(at), part);
      });
    }
  }
  const auto add_bits = [&](Vector vector, std::uint32_t count,
                            std::span<const std::uint64_t> bits) {
    tasks.emplace_back([=, this] { append_bits(vector, 0, count, bits); });
  };
  add_bits(Vector::a_aux_density, shape.aux, source.a_aux_density);
  add_bits(Vector::b_input_density, shape.inputs, source.b_input_density);
  add_bits(Vector::b_aux_density, shape.aux, source.b_aux_density);
  // The densities are the longest tasks: last in line, they would leave the other threads idle.
  std::rotate(tasks.begin(), tasks.end() - 3, tasks.end());
  run_tasks(tasks, threads);
}

void Writer::copy_block(const File& file, const PlacedBlock& block) {
  BlockHeader header = block.header;
  header.padding = {};
  if (block_bytes(header) <= raw_block_bytes(block_values_)) {
    store(block_bytes(header), [&](std::byte* out) { file.read_payload(block, put(header, out)); });
    return;
  }
  std::vector<std::uint64_t> words((block_bytes(header) - sizeof header) / sizeof(std::uint64_t));
  auto* payload = reinterpret_cast<std::byte*>(words.data());
  file.read_payload(block, payload);
  if (header.encoding == Encoding::bits) {
    append_bits(header.vector, header.first, header.count, words);
    return;
  }
  std::vector<Scalar> values(header.count);
  unpack(header.vector, {payload, 0, header.first, header.count, header.escapes, header.encoding},
         values);
  append(header.vector, header.first, values);
}

void Writer::append(const File& file, unsigned threads) {
  std::vector<std::function<void()>> tasks;
  for (const PlacedBlock& block : file.blocks()) {
    tasks.emplace_back([this, &file, &block] { copy_block(file, block); });
  }
  run_tasks(tasks, threads);
}

ExtentWriter::ExtentWriter(std::vector<std::byte*> extents, std::size_t extent_bytes)
    : Writer(block_values_for(extent_bytes)),
      extents_(std::move(extents)),
      extent_bytes_(extent_bytes),
      used_bytes_(extents_.size()) {
  if (extent_bytes < 2 * raw_block_bytes(block_values_for(extent_bytes)) ||
      extent_bytes > std::numeric_limits<std::uint32_t>::max()) {
    throw Error(Code::bad_argument,
                "Cannot write a witness to extents of " + std::to_string(extent_bytes) + " bytes.");
  }
}

void ExtentWriter::store(std::size_t bytes, const Fill& fill) {
  std::unique_lock lock(mutex_);
  total_bytes_ += bytes;
  largest_block_bytes_ = std::max(largest_block_bytes_, bytes);
  if (current_ < extents_.size() && used_bytes_[current_] + bytes > extent_bytes_) ++current_;
  if (current_ == extents_.size()) {
    overflowed_ = true;
    return;
  }
  std::byte* out = extents_[current_] + used_bytes_[current_];
  used_bytes_[current_] += static_cast<std::uint32_t>(bytes);
  lock.unlock();
  fill(out);
}

std::uint64_t ExtentWriter::extents_needed(std::uint64_t more_bytes) const {
  return extents_for(total_bytes_ + more_bytes, extent_bytes_, largest_block_bytes_);
}

std::uint64_t estimate_extents(const Source& source, std::size_t extent_bytes) {
  const std::uint32_t block_values = block_values_for(extent_bytes);
  return extents_for(bound_bytes(source, block_values, true), extent_bytes,
                     raw_block_bytes(block_values));
}

std::uint64_t estimate_extents(const File& file, std::size_t extent_bytes) {
  const std::uint32_t block_values = block_values_for(extent_bytes);
  std::uint64_t bytes = 0;
  for (const PlacedBlock& block : file.blocks()) {
    const std::size_t whole = block_bytes(block.header);
    bytes += whole <= raw_block_bytes(block_values)
                 ? whole
                 : with_headers(whole - sizeof(BlockHeader), block.header.count, block_values);
  }
  return extents_for(bytes, extent_bytes, raw_block_bytes(block_values));
}

namespace {

/// Blocks back to back in memory that is known to hold them.
class BufferWriter : public Writer {
 public:
  explicit BufferWriter(std::byte* start) : start_(start) {}
  [[nodiscard]] std::size_t used_bytes() const { return used_bytes_; }

 private:
  void store(std::size_t bytes, const Fill& fill) override {
    fill(start_ + used_bytes_.fetch_add(bytes));
  }

  std::byte* start_;
  std::atomic<std::size_t> used_bytes_ = 0;
};

}  // namespace

Buffer::Buffer(const Source& source) : shape_(source.shape()) {
  const auto page_bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const auto whole_pages = [&](std::size_t bytes) { return (bytes / page_bytes + 1) * page_bytes; };
  // Room for the worst case costs only addresses: the pages past the end are never touched.
  void* memory =
      std::aligned_alloc(page_bytes, whole_pages(bound_bytes(source, kMaxBlockValues, false)));
  if (memory == nullptr) throw std::bad_alloc();
  memory_.reset(static_cast<std::byte*>(memory), [](std::byte* start) { std::free(start); });
  BufferWriter writer(memory_.get());
  writer.append(source);
  used_bytes_ = writer.used_bytes();
  bytes_ = whole_pages(used_bytes_);
}

}  // namespace sealant::witness
