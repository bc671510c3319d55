#include "cuda/platform.h"

#include <algorithm>
#include <atomic>
#include <format>
#include <mutex>

#include "cuda/backend/backend.h"
#include "cuda/backend/pinning.h"
#include "cuda/curve/generator.h"
#include "cuda/curve/multiples.h"
#include "cuda/curve/points.h"
#include "cuda/tuning.h"
#include "io/base/text.h"

namespace sealant::cuda {
namespace {

Error no_such_card(const std::string& id) {
  return {
      Code::no_device,
      std::format("there is no GPU \"{}\". Take the UUID from `nvidia-smi -L`.", printable(id))};
}

std::vector<Card> choose_cards(const std::string& only_card) {
  std::vector<Card> cards = usable_cards();
  if (only_card.empty()) return cards;
  std::erase_if(cards, [&](const Card& card) { return card.device.id != only_card; });
  if (cards.empty()) throw no_such_card(only_card);
  return cards;
}

class GpuPlatform final : public prover::Platform {
 public:
  explicit GpuPlatform(const PlatformOptions& options) : options_(options) {}

  [[nodiscard]] std::string name() const override { return "cuda"; }

  [[nodiscard]] std::vector<prover::Device> devices() const override {
    std::vector<prover::Device> all;
    all.reserve(cards_.size());
    for (const Card& card : cards_) all.push_back(card.device);
    return all;
  }

  std::unique_ptr<prover::Backend> open(const prover::BackendOptions& options) override {
    const auto card = std::ranges::find_if(cards_, [&](const Card& candidate) {
      return options.device_id.empty() || candidate.device.id == options.device_id;
    });
    if (card == cards_.end()) throw no_such_card(options.device_id);
    const Card* none = nullptr;
    home_.compare_exchange_strong(none, &*card);
    select(*card);
    return std::make_unique<GpuBackend>(*card, options, options_);
  }

  prover::Pin pin(std::span<std::byte> memory) override {
    select_home();
    return pin_in_turn(memory);
  }

  std::optional<std::size_t> decode_points(prover::Group group,
                                           std::span<std::byte> points) override {
    return first_bad(cuda::decode_points, group, points);
  }

  bool vouches_for(prover::Group group, std::span<const std::byte> points) override {
    return !first_bad(check_points, group, points);
  }

  void multiply_generator(prover::Group group, std::span<const prover::Fr> scalars,
                          std::span<std::byte> points) override {
    const std::scoped_lock lock(mutex_);
    select_home();
    std::unique_ptr<Generator>& generator = generators_[static_cast<std::size_t>(group)];
    if (!generator) generator = std::make_unique<Generator>(group);
    generator->multiply(scalars, points);
  }

  void multiply_points(std::span<prover::G1Affine> points,
                       std::span<const prover::Fr> scalars) override {
    select_home();
    Stream stream;
    cuda::multiply_points(stream, home_uses_fp64(), points, scalars);
    stream.finish();
  }

  void run_butterflies(const prover::Butterflies& pairs,
                       std::span<const prover::Fr> scalars) override {
    select_home();
    Stream stream;
    cuda::run_butterflies(stream, home_uses_fp64(), pairs, scalars);
    stream.finish();
  }

 private:
  struct Decoder {
    Stream stream;
    Buffer on_card{Buffer::Kind::device, sizeof(u32)};
    Buffer on_host{Buffer::Kind::pinned, sizeof(u32)};
  };

  std::optional<std::size_t> first_bad(auto kernel, prover::Group group, auto points) {
    const std::scoped_lock lock(mutex_);
    select_home();
    if (!decoder_) decoder_ = std::make_unique<Decoder>();
    auto& [stream, on_card, on_host] = *decoder_;
    const auto count = static_cast<u32>(points.size() / prover::point_bytes(group));
    stream.clear(on_card.data(), sizeof(u32));
    kernel(stream, group, points.data(), count, on_card.data<u32>());
    stream.copy(on_host.data(), on_card.data(), sizeof(u32));
    stream.finish();
    const u32 bad_from_end = *on_host.data<u32>();
    return bad_from_end == 0 ? std::nullopt : std::optional<std::size_t>(count - bad_from_end);
  }

  /// Work that belongs to no card goes to the first that was opened, and leaves the others alone.
  void select_home() {
    const Card* none = nullptr;
    home_.compare_exchange_strong(none, &cards_.front());
    select(*home_);
  }

  [[nodiscard]] bool home_uses_fp64() const { return options_.fp64.value_or(tune(*home_).fp64); }

  const PlatformOptions options_;
  const std::vector<Card> cards_ = choose_cards(options_.only_card);
  std::atomic<const Card*> home_ = nullptr;
  std::mutex mutex_;
  std::unique_ptr<Decoder> decoder_;
  std::array<std::unique_ptr<Generator>, 2> generators_;
};

}  // namespace

std::unique_ptr<prover::Platform> make_platform(const PlatformOptions& options) {
  return std::make_unique<GpuPlatform>(options);
}

}  // namespace sealant::cuda
