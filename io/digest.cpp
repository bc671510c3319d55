#include "io/digest.h"

#include <fcntl.h>
#include <sodium.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <nlohmann/json.hpp>
#include <vector>

#include "io/base/text.h"

namespace sealant::io {

namespace {

constexpr std::size_t kDigestBytes = 16;
constexpr std::size_t kMaxQuotedName = 256;
constexpr std::uint64_t kMaxManifestBytes = std::uint64_t{16} << 20;

[[noreturn]] void throw_bad_manifest(const File& file, const std::string& finding) {
  throw Error(Code::srs_corrupt, file.label() + " " + finding +
                                     ". Use the parameters.json of rust-fil-proofs, in UTF-8.");
}

/// Lower case, without spaces; empty unless the entry has a digest of the right length.
std::string digest_of(const nlohmann::json& entry) {
  const auto found = entry.find("digest");
  if (found == entry.end() || !found->is_string()) return {};
  std::string digest;
  for (const unsigned char c : found->get_ref<const std::string&>()) {
    if (std::isspace(c) != 0) continue;
    if (std::isxdigit(c) == 0) return {};
    digest += static_cast<char>(std::tolower(c));
  }
  return digest.size() == 2 * kDigestBytes ? digest : std::string();
}

}  // namespace

std::string filecoin_digest(const File& file, const Progress& progress) {
  // Picks the fastest BLAKE2b for this processor. The portable one serves if it fails.
  [[maybe_unused]] static const int kInitialised = sodium_init();

  // Read-ahead keeps the disk busy while we hash. It is set on a description, so only on our own.
  const std::optional<File> own = file.reopen(0);
  if (own) posix_fadvise(own->fd(), 0, 0, POSIX_FADV_SEQUENTIAL);
  const File& source = own ? *own : file;

  std::array<unsigned char, 64> hash{};
  crypto_generichash_blake2b_state state;
  crypto_generichash_blake2b_init(&state, nullptr, 0, hash.size());
  std::vector<unsigned char> buffer(std::size_t{1} << 20);
  for (std::uint64_t done = 0; done < file.size();) {
    const std::span part(buffer.data(), std::min<std::uint64_t>(buffer.size(), file.size() - done));
    source.read(done, std::as_writable_bytes(part));
    crypto_generichash_blake2b_update(&state, part.data(), part.size());
    done += part.size();
    if (progress && !progress(done, file.size())) {
      throw Error(Code::cancelled, "hashing " + file.label() + " was cancelled.");
    }
  }
  crypto_generichash_blake2b_final(&state, hash.data(), hash.size());

  std::array<char, (2 * kDigestBytes) + 1> hex{};
  return sodium_bin2hex(hex.data(), hex.size(), hash.data(), kDigestBytes);
}

Manifest read_manifest(const File& file) {
  if (file.size() > kMaxManifestBytes) {
    throw_bad_manifest(file, "is " + format_bytes(file.size()) + ", too large for a manifest");
  }
  std::string text(file.size(), '\0');
  file.read(0, std::as_writable_bytes(std::span(text)));

  nlohmann::json entries;
  try {
    entries = nlohmann::json::parse(text, nullptr, true, /*ignore_comments=*/true);
  } catch (const nlohmann::json::parse_error& error) {
    const auto before = std::string_view(text).substr(0, error.byte - 1);
    throw_bad_manifest(file, "is not valid JSON in UTF-8, at line " +
                                 std::to_string(std::ranges::count(before, '\n') + 1));
  } catch (const nlohmann::json::out_of_range&) {
    throw_bad_manifest(file, "holds a number that is too large");
  }
  if (!entries.is_object()) throw_bad_manifest(file, "is not a JSON object keyed by file names");

  Manifest manifest;
  for (const auto& [file_name, entry] : entries.items()) {
    std::string digest = digest_of(entry);
    if (digest.empty()) {
      const std::string quoted = nlohmann::json(file_name).dump(-1, ' ', /*ensure_ascii=*/true);
      throw_bad_manifest(
          file, "gives no \"digest\" of 32 hex digits for " + quoted.substr(0, kMaxQuotedName));
    }
    manifest.emplace(file_name, std::move(digest));
  }
  return manifest;
}

}  // namespace sealant::io
