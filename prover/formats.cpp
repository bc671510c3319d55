#include "prover/formats.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <format>
#include <optional>

#include "io/base/text.h"
#include "prover/field.h"

namespace sealant::prover {
namespace {

constexpr std::size_t kProofBytes = sizeof(ProofBytes);
constexpr std::size_t kScalarHexDigits = 64;

std::optional<unsigned> hex_digit(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  if (c >= 'a' && c <= 'f') return c - 'a' + 10;
  if (c >= 'A' && c <= 'F') return c - 'A' + 10;
  return std::nullopt;
}

bool is_hex(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](char c) { return hex_digit(c).has_value(); });
}

bool is_decimal(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool has_control_bytes(std::string_view bytes) {
  return std::ranges::any_of(bytes,
                             [](unsigned char c) { return c < '\t' || (c > '\r' && c < ' '); });
}

/// A position in a text file, and errors that name it.
class Scanner {
 public:
  Scanner(std::string_view text, const std::string& label, std::string_view remedy)
      : rest_(text), label_(label), remedy_(remedy) {
    if (has_control_bytes(text)) {
      throw Error(Code::malformed_input, std::format("{} is not UTF-8 text. {}", label, remedy));
    }
    skip_blank();
  }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] std::size_t line() const { return line_; }

  bool take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  /// Spaces, line ends, comments and the fences of a Markdown code block.
  void skip_blank() {
    // A no-break space comes from web pages, and a second byte-order mark from joined files.
    static constexpr std::array<std::string_view, 4> kSpaces = {" ", "\t", "\xC2\xA0",
                                                                "\xEF\xBB\xBF"};
    for (;;) {
      if (take("\r\n") || take("\n") || take("\r")) {
        ++line_;
      } else if (take("#") || take("//") || take("```")) {
        rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_of("\r\n")));
      } else if (std::ranges::none_of(kSpaces, [&](auto space) { return take(space); })) {
        return;
      }
    }
  }

  /// The letters, digits, signs and points from here on.
  std::string_view take_word() {
    const auto in_word = [](char c) {
      return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
             c == '-' || c == '+' || c == '.' || c == '_';
    };
    const std::size_t escape = rest_.starts_with("\\x") ? 1 : 0;  // PostgreSQL's hex.
    const std::string_view word(rest_.begin(),
                                std::find_if_not(rest_.begin() + escape, rest_.end(), in_word));
    if (word.empty()) fail_unexpected();
    rest_.remove_prefix(word.size());
    return word;
  }

  /// A word, which may stand in quotes.
  std::string_view take_value() {
    const std::string_view quote = take("\"") ? "\"" : take("'") ? "'" : "";
    if (!quote.empty()) skip_blank();
    const std::string_view word = take_word();
    if (!quote.empty()) skip_blank();
    if (!take(quote)) fail_unexpected();
    return word;
  }

  [[noreturn]] void fail(std::string_view cause, std::string_view remedy = {},
                         Code code = Code::malformed_input) const {
    throw Error(code, std::format("{}, line {}: {}. {}", label_, line_, cause,
                                  remedy.empty() ? remedy_ : remedy));
  }

  [[noreturn]] void fail_unexpected() const {
    if (at_end()) fail("the file ends too early");
    fail(std::format("unexpected \"{}\"",
                     printable(rest_.substr(0, rest_.find_first_of("\r\n")), 20)));
  }

 private:
  std::string_view rest_;
  const std::string& label_;
  std::string_view remedy_;
  std::size_t line_ = 1;
};

bool remove_hex_prefix(std::string_view& word) {
  const bool present = word.starts_with("0x") || word.starts_with("0X") || word.starts_with("\\x");
  if (present) word.remove_prefix(2);
  return present;
}

/// Nothing if it does not fit 256 bits.
std::optional<Words> to_integer(std::string_view digits, unsigned base) {
  __extension__ using Wide = unsigned __int128;
  Words words{};
  for (const char digit : digits) {
    Wide carry = *hex_digit(digit);
    for (std::uint64_t& word : words) {
      carry += Wide{word} * base;
      word = static_cast<std::uint64_t>(carry);
      carry >>= 64;
    }
    if (carry != 0) return std::nullopt;
  }
  return words;
}

Fr take_input(Scanner& scanner) {
  const std::string_view word = scanner.take_value();
  const auto fail = [&](std::string_view cause, std::string_view remedy,
                        Code code = Code::malformed_input) {
    scanner.fail(std::format("\"{}\" {}", printable(word, 80), cause), remedy, code);
  };
  std::string_view digits = word;
  const bool hex = remove_hex_prefix(digits);
  if (hex ? !is_hex(digits) : !is_decimal(digits)) {
    if (word.starts_with('-')) fail("is negative", "Add the field's modulus to it.");
    if (is_hex(word)) fail("looks like hex", "Put 0x before each hex value.");
    if (word.find_first_not_of("0123456789.eE+") == std::string_view::npos) {
      fail("is no whole number", "Write all its digits: from a spreadsheet, export it as text.");
    }
    fail("is not a number", {});
  }
  if (!hex && digits.size() == kScalarHexDigits && digits[0] == '0' &&
      digits.find_first_not_of('0') < kScalarHexDigits - 1) {
    fail("could be decimal or hex", "Put 0x before it, or drop its leading zeros.");
  }
  const std::optional<Words> words = to_integer(digits, hex ? 16 : 10);
  if (!words || !is_reduced(*words)) {
    fail("is not below the field's modulus", "Check the value, and that hex is big-endian.",
         Code::value_not_in_field);
  }
  return from_words(words.value());
}

/// A point's flags start no text but a no-break space. A proof with damaged flags is still told
/// from text by its length and its other bytes.
bool is_raw(std::string_view contents) {
  if (contents.empty() || contents.starts_with("\xC2\xA0")) return false;
  const auto first = static_cast<unsigned char>(contents[0]);
  const bool fits_one = contents.size() >= kProofBytes && contents.size() <= kProofBytes + 2;
  return (first >= 0x80 && first < 0xE0) || (fits_one && has_control_bytes(contents));
}

void check_length(const std::string& label, std::size_t length, std::size_t per_proof,
                  std::string_view unit) {
  if (length != 0 && length % per_proof == 0) return;
  throw Error(Code::malformed_input,
              std::format("{} holds {} {}, but each partition's proof has {}. Check that it holds "
                          "whole, compressed Groth16 proofs.",
                          label, length, unit, per_proof));
}

std::string from_hex(std::string_view contents, const std::string& label) {
  Scanner scanner(contents, label, "A proof is 192 bytes: raw, in hex or in base64.");
  std::string digits;
  for (; !scanner.at_end(); scanner.skip_blank()) {
    std::string_view word = scanner.take_value();
    remove_hex_prefix(word);
    if (!is_hex(word)) scanner.fail(std::format("\"{}\" is not hex", printable(word, 40)));
    digits += word;
  }
  check_length(label, digits.size(), 2 * kProofBytes, "hex digits");
  std::string bytes(digits.size() / 2, '\0');
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] =
        static_cast<char>((*hex_digit(digits[2 * i]) << 4) | *hex_digit(digits[(2 * i) + 1]));
  }
  return bytes;
}

}  // namespace

std::vector<ProofBytes> parse_proofs(std::string_view contents, const std::string& label) {
  std::string bytes = is_raw(contents) ? std::string(contents) : from_hex(contents, label);
  const std::string tail = bytes.substr(bytes.size() - (bytes.size() % kProofBytes));
  if (tail == "\n" || tail == "\r\n") bytes.resize(bytes.size() - tail.size());
  check_length(label, bytes.size(), kProofBytes, "bytes");
  std::vector<ProofBytes> proofs(bytes.size() / kProofBytes);
  std::memcpy(proofs.data(), bytes.data(), bytes.size());
  return proofs;
}

ProofBytes parse_proof(std::string_view contents, const std::string& label) {
  const std::vector<ProofBytes> proofs = parse_proofs(contents, label);
  if (proofs.size() == 1) return proofs.front();
  throw Error(Code::malformed_input,
              label + " holds the proofs of several partitions, where one is expected.");
}

std::vector<Fr> parse_inputs(std::string_view contents, const std::string& label) {
  Scanner scanner(contents, label, "Write one input a line or a JSON array, in decimal or 0x hex.");
  std::vector<Fr> inputs;
  if (scanner.take("[")) {
    for (scanner.skip_blank(); !scanner.take("]"); scanner.skip_blank()) {
      inputs.push_back(take_input(scanner));
      scanner.skip_blank();
      if (scanner.take("]")) break;
      if (!scanner.take(",")) scanner.fail_unexpected();
    }
    scanner.skip_blank();
    if (!scanner.at_end()) scanner.fail_unexpected();
    return inputs;
  }
  while (!scanner.at_end()) {
    inputs.push_back(take_input(scanner));
    // "1,234" or "1 234" could be one value or two.
    const std::size_t line = scanner.line();
    scanner.skip_blank();
    if (!scanner.at_end() && scanner.line() == line) scanner.fail_unexpected();
  }
  return inputs;
}

std::string format_inputs(std::span<const Fr> inputs) {
  std::string text;
  for (const Fr& input : inputs) {
    const Words words = to_words(input);
    text += std::format("0x{:016x}{:016x}{:016x}{:016x}\n", words[3], words[2], words[1], words[0]);
  }
  return text;
}

}  // namespace sealant::prover
