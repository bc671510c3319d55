#include "io/params_layout.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>

#include "io/base/text.h"

namespace sealant::io {

namespace {

constexpr char kInfinity = 0x40;
constexpr std::uint64_t kCountBytes = 4;
constexpr std::uint64_t kTrailerHashBytes = 64;
constexpr std::uint64_t kContributionBytes = 544;
constexpr std::string_view kInsecureTag =
    "INSECURE: Sealant test set-up v1. Its secrets are known to all.\n";
static_assert(kInsecureTag.size() == kTrailerHashBytes);

constexpr const char* kFetchAgain = "fetch it again, then run `sealant params check`.";

std::string read_text(const File& file, std::uint64_t offset, std::uint64_t bytes) {
  std::string text(std::min(bytes, file.size() - offset), '\0');
  file.read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

std::uint32_t read_count(const File& file, std::uint64_t offset) {
  std::uint32_t count = 0;
  for (const char byte : read_text(file, offset, kCountBytes)) {
    count = (count << 8) | static_cast<unsigned char>(byte);
  }
  return count;
}

std::string in_quotes(std::string_view section) {
  return "section \"" + std::string(section) + "\"";
}

[[noreturn]] void throw_corrupt(const File& file, const std::string& finding) {
  throw Error(Code::srs_corrupt,
              file.label() + " " + finding + ". It is damaged or of another kind: " + kFetchAgain);
}

void require_bytes(const File& file, std::uint64_t end, const std::string& place) {
  if (file.size() >= end) return;
  std::string has = format_bytes(file.size());
  std::string needs = format_bytes(end);
  if (has == needs) {
    has = std::to_string(file.size()) + " bytes";
    needs = std::to_string(end) + " bytes";
  }
  throw Error(Code::srs_truncated, file.label() + " ends at " + has + ", inside " + place +
                                       " (at least " + needs +
                                       " expected). The download is incomplete: " + kFetchAgain);
}

/// Downloaders give a file its whole length first. No point is 96 zero bytes.
void refuse_zeros(const File& file, std::uint64_t offset, const std::string& place) {
  if (read_text(file, offset, kG1Bytes) != std::string(kG1Bytes, '\0')) return;
  throw Error(Code::srs_corrupt, file.label() + " holds only zeros at offset " +
                                     std::to_string(offset) + ", in " + place +
                                     ". It is zero-filled where a point belongs: " + kFetchAgain);
}

bool is_text(std::string_view bytes) {
  return std::ranges::all_of(
      bytes, [](char c) { return (c >= ' ' && c <= '~') || c == '\n' || c == '\r' || c == '\t'; });
}

void check_head(const File& file) {
  if (file.size() == 0) {
    throw Error(Code::srs_truncated,
                file.label() + " is empty. The download is incomplete: " + kFetchAgain);
  }
  std::string start = read_text(file, 0, 32);
  if (start.starts_with("\xEF\xBB\xBF")) start.erase(0, 3);
  const std::size_t first = start.find_first_not_of(" \t\r\n");
  if (first != std::string::npos && is_text(start)) {
    throw Error(Code::srs_corrupt,
                file.label() + (start[first] == '<' ? " is a web page (HTML)" : " is text") +
                    ", not parameters. Read it for the server's message, if it was "
                    "downloaded, and " +
                    kFetchAgain);
  }
  // The field's modulus starts with 0x1a.
  const auto lead = static_cast<unsigned char>(read_text(file, 0, 1)[0]);
  if (lead > 0x1a && lead != kInfinity) {
    throw_corrupt(file, "does not start with an uncompressed curve point (alpha_g1)");
  }
  require_bytes(file, kKeyHeadBytes, "the verifying key");
  refuse_zeros(file, 0, "the verifying key");
}

/// The section whose count is at `offset`. Its points may yet lie past the file's end.
Section read_section_head(const File& file, std::uint64_t offset, std::string_view name,
                          std::uint32_t point_bytes) {
  require_bytes(file, offset + kCountBytes, in_quotes(name));
  refuse_zeros(file, offset, in_quotes(name));
  return {name, offset + kCountBytes, read_count(file, offset), point_bytes};
}

Section complete(const File& file, const Section& section) {
  require_bytes(file, section.end(), in_quotes(section.name));
  // The point at infinity is its flag and then zeros.
  if (section.count > 0 &&
      read_text(file, section.end() - section.point_bytes, 1)[0] != kInfinity) {
    refuse_zeros(file, section.end() - kG1Bytes, in_quotes(section.name));
  }
  return section;
}

void read_trailer(const File& file, ParamsLayout& layout) {
  const std::uint64_t start = layout[Query::b_g2].end();
  if (file.size() == start) return;
  const std::uint64_t list = start + kTrailerHashBytes + kCountBytes;
  require_bytes(file, list, "the ceremony trailer");
  const std::uint32_t count = read_count(file, start + kTrailerHashBytes);
  const std::uint64_t end = list + (count * kContributionBytes);
  require_bytes(file, end, "the ceremony trailer");
  if (file.size() > end) {
    throw_corrupt(file, "has " + format_bytes(file.size() - start) +
                            " after its last section that are no ceremony trailer");
  }
  layout.contributions = count;
  layout.insecure = count == 0 && read_text(file, start, kTrailerHashBytes) == kInsecureTag;
}

}  // namespace

Section read_key_layout(const File& file) {
  check_head(file);
  const Section ic = read_section_head(file, kKeyHeadBytes, "ic", kG1Bytes);
  if (ic.count == 0) throw_corrupt(file, "has no point in " + in_quotes("ic"));
  return complete(file, ic);
}

ParamsLayout read_params_layout(const File& file) {
  ParamsLayout layout;
  layout.ic = read_key_layout(file);
  if (file.size() == layout.ic.end()) {
    throw Error(Code::srs_truncated, file.label() + " ends before " + in_quotes("h") +
                                         ", as a .vk file does. Name the .params file instead.");
  }
  std::uint64_t offset = layout.ic.end();
  for (const Query query : kQueries) {
    const Section section = read_section_head(file, offset, name(query), point_bytes(query));
    const std::string counts =
        "counts " + std::to_string(section.count) + " points in " + in_quotes(section.name);
    if (query == Query::h && !std::has_single_bit(std::uint64_t{section.count} + 1)) {
      throw_corrupt(file, counts + ", which is not one less than a power of two");
    }
    if (const Section& g1 = layout[Query::b_g1];
        query == Query::b_g2 && section.count != g1.count) {
      throw_corrupt(file,
                    counts + " but " + std::to_string(g1.count) + " in " + in_quotes(g1.name));
    }
    layout.queries[query] = complete(file, section);
    offset = section.end();
  }
  read_trailer(file, layout);
  return layout;
}

std::array<std::byte, 68> insecure_trailer() {
  std::array<std::byte, kTrailerHashBytes + kCountBytes> trailer{};
  std::memcpy(trailer.data(), kInsecureTag.data(), kInsecureTag.size());
  return trailer;
}

}  // namespace sealant::io
