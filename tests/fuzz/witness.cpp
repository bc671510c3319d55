// Witness files, and the blocks in them as a segment would hold them.
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <new>

#include "fuzz.h"
#include "ipc/witness/file.h"
#include "prover/field.h"
#include "prover/groth16.h"
#include "prover/values.h"

namespace sealant::test {
namespace {

using witness::Vector;

constexpr std::align_val_t kAlignment{32};

std::uint32_t ones_in(const witness::View& view, Vector vector) {
  std::uint32_t count = 0;
  for (const witness::Block& block : view.blocks(vector)) {
    for (std::uint32_t i = 0; i < block.count; ++i) {
      count += std::to_integer<unsigned>(block.payload[i / 8] >> (i % 8)) & 1;
    }
  }
  return count;
}

void use(const witness::View& view) {
  for (const Vector vector : {Vector::inputs, Vector::aux, Vector::a, Vector::b, Vector::c}) {
    accepts([&] {
      const auto values = prover::read_values(view, vector, 0, view.size(vector));
      require(values.size() == view.size(vector), "blocks cover their vector");
      require(std::ranges::all_of(values, [](const auto& x) { return prover::is_reduced(x); }),
              "values are in the field");
    });
  }
  const witness::Shape& shape = view.shape();
  const prover::SrsSizes sizes{
      .ic = shape.inputs,
      .h = std::bit_ceil(shape.rows) - 1,
      .l = shape.aux,
      .a = shape.inputs + ones_in(view, Vector::a_aux_density),
      .b = ones_in(view, Vector::b_input_density) + ones_in(view, Vector::b_aux_density)};
  try {
    if (const auto fault = find_witness_fault(make_partition(sizes, view, nullptr))) {
      check_refusal(*fault);
    }
  } catch (const Error& error) {
    require(error.code() != Code::srs_mismatch, "densities are counted right");
    check_refusal(error);
  }
}

/// As a client does, to segments so small that large blocks are cut.
void copy_as_file(witness::Extent bytes) {
  constexpr std::size_t kSegmentBytes = 8192;
  const Fd fd(::memfd_create("witness", MFD_CLOEXEC));
  write_at(fd.get(), 0, bytes, "file");
  const witness::File file(descriptor_path(fd.get()));
  std::vector segments(estimate_extents(file, kSegmentBytes),
                       std::vector<std::byte>(kSegmentBytes));
  std::vector<std::byte*> starts(segments.size());
  std::ranges::transform(segments, starts.begin(), [](auto& segment) { return segment.data(); });
  witness::ExtentWriter(std::move(starts), kSegmentBytes).append(file, 1);
}

}  // namespace

void fuzz(std::string_view input) {
  // Aligned, and exactly as long as the input, so that a read past its end is caught.
  const auto release = [](std::byte* bytes) { ::operator delete(bytes, kAlignment); };
  const std::unique_ptr<std::byte, decltype(release)> copy(
      static_cast<std::byte*>(::operator new(input.size(), kAlignment)));
  std::ranges::copy(std::as_bytes(std::span(input)), copy.get());
  const witness::Extent bytes(copy.get(), input.size());

  accepts([&] { copy_as_file(bytes); });
  witness::FileHeader header{};
  if (bytes.size() < sizeof(header)) return;
  std::memcpy(&header, bytes.data(), sizeof(header));
  accepts([&] { use({header.shape, {bytes.subspan(sizeof(header))}}); });
}

}  // namespace sealant::test
