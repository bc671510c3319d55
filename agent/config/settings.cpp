#include "agent/config/settings.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <numeric>

#include "agent/format.h"
#include "agent/limits.h"
#include "io/base/error.h"

namespace sealant::agent {
namespace {

using Form = Setting::Form;

template <class Value, class Read, class Write>
Form single(std::string placeholder, Value Config::* member, const Read& read, const Write& write) {
  return {std::move(placeholder), false,
          [=](Config& config, const Words& words) { config.*member = read(words.front()); },
          [=](const Config& config) { return Words{write(config.*member)}; }};
}

template <class Value, class Read, class Write>
Form list(std::string placeholder, std::vector<Value> Config::* member, Read read, Write write) {
  return {std::move(placeholder), true,
          [=](Config& config, const Words& words) {
            (config.*member).clear();
            for (const std::string& word : words) (config.*member).push_back(read(word));
          },
          [=](const Config& config) {
            Words words;
            for (const Value& value : config.*member) words.push_back(write(value));
            return words;
          }};
}

std::string same(const std::string& word) { return word; }
bool is_auto(const std::string& word) { return lower_case(trimmed(word)) == "auto"; }
std::uint64_t read_size(const std::string& word) { return is_auto(word) ? 0 : parse_size(word); }
std::string show_size(std::uint64_t bytes) { return bytes == 0 ? "auto" : write_size(bytes); }

Form words(std::string placeholder, std::string Config::* member) {
  return single(std::move(placeholder), member, same, same);
}

/// No shell has seen a value in a file.
std::string read_path(const std::string& word) {
  if (word != "~" && !word.starts_with("~/")) return word;
  const std::string home = process_environment("HOME").value_or("");
  if (home.empty()) throw Error(Code::bad_argument, "HOME is not set, so ~ means nothing here");
  return home + word.substr(1);
}

Form path(std::string placeholder, std::string Config::* member) {
  return single(std::move(placeholder), member, read_path, same);
}

std::string read_address(const std::string& word) {
  return lower_case(trimmed(word)) == "off" ? "" : word;
}

std::uint64_t read_headroom(const std::string& word) {
  return is_auto(word) ? Config{}.gpu_headroom : parse_size(word);
}

Form size(std::uint64_t Config::* member) { return single("SIZE", member, read_size, show_size); }

/// "auto" gives the default back.
Form time(Nanoseconds Config::* member, Nanoseconds least) {
  const Nanoseconds standard = Config{}.*member;
  const auto read = [=](const std::string& word) {
    if (is_auto(word)) return standard;
    const Nanoseconds value = parse_time(word);
    if (value >= least) return value;
    throw Error(Code::bad_argument, text("\"{}\" is below the least, {}", word, write_time(least)));
  };
  return single("TIME", member, read, [=](Nanoseconds value) {
    return value == 0 && standard == 0 ? "auto" : write_time(value);
  });
}

Form choice(std::string Config::* member, const Words& choices,
            const std::map<std::string, std::string>& synonyms = {}) {
  const auto read = [=](const std::string& word) {
    std::string value = lower_case(trimmed(word));
    if (synonyms.contains(value)) return synonyms.at(value);
    if (std::ranges::find(choices, value) != choices.end()) return value;
    throw Error(Code::bad_argument, text("\"{}\" is not one of {}. Did you mean \"{}\"?", word,
                                         joined(choices, ", "), nearest(value, choices)));
  };
  return single(joined(choices, "|"), member, read, same);
}

Form count(std::uint32_t Config::* member, std::uint32_t most) {
  const auto read = [=](const std::string& word) {
    const std::string_view digits = trimmed(word);
    std::uint32_t value = 0;
    const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (result.ptr == digits.data() + digits.size() && value >= 1 && value <= most) return value;
    throw Error(Code::bad_argument, text("\"{}\" is not a whole number from 1 to {}", word, most));
  };
  return single("N", member, read, [](std::uint32_t value) { return std::to_string(value); });
}

std::vector<Setting> make_settings() {
  using enum Setting::Change;
  constexpr Nanoseconds kShortest = 10 * kMillisecond;
  return {
      {"config", path("FILE", &Config::config), on_restart, "A TOML file of these settings"},
      {"runtime_dir", path("DIR", &Config::runtime_dir), on_restart,
       "Holds agent.sock and queue (default: /run/sealant, else /tmp/sealant-$UID)"},
      {"state_dir", path("DIR", &Config::state_dir), on_restart,
       "Where digests are remembered (default: $STATE_DIRECTORY, else the runtime folder)"},
      {"cache_dir", path("DIR", &Config::cache_dir), on_restart,
       "Where prepared parameters are kept (default: $CACHE_DIRECTORY, else there are none)"},
      {"params_dir", path("DIR", &Config::params_dir), on_reload,
       "Where parameter files are looked up (default: $FIL_PROOFS_PARAMETER_CACHE, else "
       "Filecoin's)"},
      {"socket_group", words("GROUP", &Config::socket_group), on_restart,
       "The group that may connect (default: the agent's own)"},
      {"backend", choice(&Config::backend, {"auto", "cuda", "cpu"}, {{"gpu", "cuda"}}), on_restart,
       "What proves; auto takes the CPU only on a machine without a card"},
      {"devices", list("UUID", &Config::devices, same, same), on_restart,
       "The GPUs to use, by UUID or its start (default: all)"},
      {"workers_per_device", count(&Config::workers_per_device, limits::kWorkers), on_restart,
       "Splits each device, and its memory, into this many"},
      {"gpu_memory", list("SIZE", &Config::gpu_memory, read_size, show_size), on_restart,
       "The most memory to use of a GPU, with the CUDA context: one size for all, or one each"},
      {"urgent_gpu_memory", size(&Config::urgent_gpu_memory), on_restart,
       "The part of each GPU's memory that is kept for WinningPoSt; less on a full card"},
      {"gpu_headroom", single("SIZE", &Config::gpu_headroom, read_headroom, write_size), on_restart,
       "GPU memory to leave free for other programs, unless a proof needs it (default: 3GiB)"},
      {"gpu_idle_time", time(&Config::gpu_idle_time, kShortest), on_restart,
       "After this without work, a GPU keeps only WinningPoSt's memory (default: 30s)"},
      {"gpu_additions", choice(&Config::gpu_additions, {"auto", "affine", "mixed"}), on_restart,
       "How a GPU adds points; auto takes affine on cards with fast memory, such as an H100"},
      {"gpu_fp64", choice(&Config::gpu_fp64, {"auto", "on", "off"}), on_restart,
       "Whether a GPU multiplies with double precision; auto does where that is fast, as on an "
       "H100"},
      {"host_memory", size(&Config::host_memory), on_restart,
       "The budget for the pool, parameters and vanilla proofs (default: at most 24GiB in all)"},
      {"pool_size", size(&Config::pool_size), on_restart,
       "Shared memory for witnesses (default: grows as jobs need it)"},
      {"segment_size", size(&Config::segment_size), on_restart,
       "The unit in which the pool is lent (default: 64MiB, less in a small pool)"},
      {"winning_reserve", size(&Config::winning_reserve), on_restart,
       "The part of the pool that is kept for WinningPoSt (default: 128MiB, less in a small pool)"},
      {"huge_pages", choice(&Config::huge_pages, {"auto", "require", "off"}), on_restart,
       "Whether the pool uses reserved huge pages; auto takes small ones if there are too few"},
      {"preload", list("FILE", &Config::preload, read_path, same), on_reload,
       "Parameters to load at the start: a name such as winning-32g, a file name, or a path"},
      {"io_uring", choice(&Config::io_uring, {"auto", "require"}), on_reload,
       "Whether parameters may be read with pread where io_uring is unusable"},
      {"manifest", path("FILE", &Config::manifest), on_reload,
       "Digests beside Filecoin's built-in ones (default: parameters.json in the params folder)"},
      {"digests", choice(&Config::digests, {"off", "warn", "require"}), on_reload,
       "warn needs Filecoin's key and reports a wrong digest; require needs the right digest too; "
       "off checks neither"},
      {"prepare",
       choice(&Config::prepare, {"auto", "off"},
              {{"on", "auto"}, {"true", "auto"}, {"false", "off"}}),
       on_reload, "Whether the agent prepares PoRep's and SnapDeals' parameters by itself"},
      {"stall_time", time(&Config::stall_time, kShortest), on_restart,
       "After this, the pool makes up for segments that a client sits on"},
      {"lease_timeout", time(&Config::lease_timeout, kShortest), on_reload,
       "After this, a lease that was not submitted fails its job"},
      {"hang_timeout", time(&Config::hang_timeout, kShortest), on_reload,
       "After this without progress on a device, the agent exits (default: 1min, never on the "
       "CPU)"},
      {"drain_timeout", time(&Config::drain_timeout, 0), on_reload,
       "How long open jobs get to finish after SIGTERM"},
      {"log_level", choice(&Config::log_level, {"debug", "info", "warn", "error"}), on_reload,
       "The least important lines to log"},
      {"log_file", path("FILE", &Config::log_file), on_reload,
       "Also log to this file, which SIGHUP reopens"},
      {"metrics_listen", single("[HOST:]PORT", &Config::metrics_listen, read_address, same),
       on_restart, "Serve Prometheus metrics here; a bare port is on loopback (default: off)"},
  };
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string Setting::flag() const {
  std::string name = "--" + key;
  std::ranges::replace(name, '_', '-');
  return name;
}

std::string Setting::variable() const {
  std::string name = "SEALANT_" + key;
  for (char& c : name) c = static_cast<char>(std::toupper(c));
  return name;
}

std::span<const Setting> settings() {
  static const std::vector<Setting> table = make_settings();
  return table;
}

std::string nearest(std::string_view word, const Words& choices) {
  return std::ranges::min(choices, {},
                          [&](const std::string& each) { return edit_distance(word, each); });
}

std::string joined(const Words& words, std::string_view separator) {
  std::string all;
  for (const std::string& word : words) {
    if (&word != words.data()) all += separator;
    all += word;
  }
  return all;
}

}  // namespace sealant::agent
