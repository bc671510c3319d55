#include "prover/formats.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <format>
#include <optional>

#include "ipc/text.h"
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

bool is_zeros(std::string_view bytes) {
  return !bytes.empty() && bytes.find_first_not_of('\0') == std::string_view::npos;
}

/// With a byte-order mark, or with a zero in every other byte.
bool is_utf16(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return true;
  const std::string_view start = bytes.substr(0, 64);
  for (std::size_t i = 1; i < start.size(); ++i) {
    if ((start[i] == '\0') == (start[i - 1] == '\0')) return false;
  }
  return start.size() >= 2;
}

/// A position in a text file, and errors that name it.
class Scanner {
 public:
  Scanner(std::string_view text, const std::string& label, std::string_view remedy)
      : rest_(text), label_(label), remedy_(remedy) {
    if (is_utf16(text)) fail_file("is saved as UTF-16", "Save it as UTF-8.");
    if (is_zeros(text))
      fail_file("holds only zeros", "Its download or copy did not finish: repeat it.");
    if (has_control_bytes(text)) fail_file("is not text", remedy);
    skip_blank();
    if (rest_.starts_with('<')) fail_file("is a web page (HTML)", "Fetch the file itself.");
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
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, in_word));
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

  [[noreturn]] void fail_file(std::string_view cause, std::string_view remedy) const {
    throw Error(Code::malformed_input, std::format("{} {}. {}", label_, cause, remedy));
  }

 private:
  std::string_view rest_;
  const std::string& label_;
  std::string_view remedy_;
  std::size_t line_ = 1;
};

bool remove_hex_prefix(std::string_view& word) {
  const bool present = word.starts_with("0x") || word.starts_with("0X");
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
      fail("is no whole number", "A spreadsheet may have rounded it: export the values as text.");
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
/// from text by its other bytes.
bool is_raw(std::string_view contents) {
  if (contents.empty() || contents.starts_with("\xC2\xA0") || is_zeros(contents)) return false;
  const auto first = static_cast<unsigned char>(contents[0]);
  return (first >= 0x80 && first < 0xE0) || (has_control_bytes(contents) && !is_utf16(contents));
}

Error wrong_length(const std::string& label, std::size_t length, std::size_t expected,
                   std::string_view unit) {
  const bool several = length > expected && length % expected == 0;
  return {Code::malformed_input,
          std::format("{} holds {} {}, but a proof has {}. {}", label, length, unit, expected,
                      several ? "If these are several partitions' proofs, verify each by itself."
                              : "Check that it is a whole, compressed Groth16 proof.")};
}

}  // namespace

ProofBytes parse_proof(std::string_view contents, const std::string& label) {
  ProofBytes proof;
  if (is_raw(contents)) {
    const std::string_view tail = contents.substr(std::min(kProofBytes, contents.size()));
    if (contents.size() < kProofBytes || !(tail.empty() || tail == "\n" || tail == "\r\n")) {
      throw wrong_length(label, contents.size(), kProofBytes, "bytes");
    }
    std::memcpy(proof.data(), contents.data(), kProofBytes);
    return proof;
  }

  Scanner scanner(contents, label, "A proof is 192 raw bytes, or those bytes in hex.");
  std::string digits;
  for (; !scanner.at_end(); scanner.skip_blank()) {
    std::string_view word = scanner.take_value();
    remove_hex_prefix(word);
    if (!is_hex(word)) scanner.fail(std::format("\"{}\" is not hex", printable(word, 40)));
    digits += word;
  }
  if (digits.size() != 2 * kProofBytes) {
    throw wrong_length(label, digits.size(), 2 * kProofBytes, "hex digits");
  }
  for (std::size_t i = 0; i < kProofBytes; ++i) {
    proof[i] = static_cast<std::uint8_t>((*hex_digit(digits[2 * i]) << 4) |
                                         *hex_digit(digits[(2 * i) + 1]));
  }
  return proof;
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
