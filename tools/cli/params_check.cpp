// `sealant params check`: whether a parameter file is whole, and the one that was published.
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <filesystem>
#include <format>
#include <future>
#include <memory>
#include <optional>

#include "io/base/system.h"
#include "io/digest.h"
#include "io/params_layout.h"
#include "prover/filecoin/facts.h"
#include "prover/srs.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/params_name.h"

namespace sealant::cli {
namespace {

struct Arguments {
  std::string file;
  std::string manifest;
  std::string params_dir;
};

struct Report {
  std::uint32_t ic = 0;
  std::optional<io::ParamsLayout> layout;  ///< Empty for a `.vk` file.
  std::string digest;
  std::string listed_as;  ///< The file's name in the manifest, or among Filecoin's.
  std::optional<filecoin::Circuit> circuit;  ///< Of a file that is the published one.
};

io::File open(const std::string& path) {
  const Fd fd = open_file(path, O_RDONLY | O_NONBLOCK);
  return {fd.get(), printable(path)};
}

/// The points are checked on all cores, while one more thread hashes the same pages.
Report inspect(const io::File& file, const std::filesystem::path& path) {
  const io::Section ic = io::read_key_layout(file);
  Report report{.ic = ic.count};
  if (path.extension() == ".params" || file.size() != ic.end()) {
    report.layout = io::read_params_layout(file);
  }

  Progress bar("Checking " + printable(path.filename().string(), 24));
  std::array<std::atomic<std::uint64_t>, 2> done{};
  std::atomic<bool> wanted = true;
  const auto progress = [&](std::size_t task) {
    return [&, task](std::uint64_t bytes, std::uint64_t) {
      done[task] = bytes;
      bar.update(std::min(done[0].load(), done[1].load()), file.size());
      return wanted.load();
    };
  };
  auto digest = std::async(std::launch::async, [&] { return filecoin_digest(file, progress(0)); });
  try {
    if (report.layout) {
      prover::check_srs_points(file.fd(), file.label(), progress(1));
    } else {
      prover::load_verifying_key(file.fd(), file.label());
    }
  } catch (...) {
    wanted = false;
    throw;
  }
  report.digest = digest.get();
  return report;
}

/// By the file's name; if that is not listed, by its digest, for a file that was renamed.
std::string find_in(const io::Manifest& manifest, const Arguments& args, const Report& report) {
  const auto named = manifest.find(std::filesystem::path(args.file).filename().string());
  const auto entry = named != manifest.end() ? named
                                             : std::ranges::find(manifest, report.digest,
                                                                 &io::Manifest::value_type::second);
  if (entry != manifest.end() && entry->second == report.digest) return entry->first;

  const bool insecure = report.layout && report.layout->insecure;
  throw Error(
      Code::srs_corrupt,
      std::format("{} has digest {}, but {} lists {}. {}", printable(args.file), report.digest,
                  printable(args.manifest),
                  entry != manifest.end() ? entry->second : "neither its name nor that digest",
                  insecure ? "It was made by `sealant gen`: check it without a manifest."
                           : "Fetch the file again, or name the manifest of its release."));
}

/// The circuit whose published file this is. Throws if the file only has such a name, unless it
/// says itself that it is for tests.
std::optional<filecoin::Circuit> find_published(const Arguments& args, const Report& report) {
  const auto named = filecoin::find_circuit(std::filesystem::path(args.file).filename().string());
  const auto& all = filecoin::all_circuits();
  const auto same = std::ranges::find(all, report.digest, &filecoin::Circuit::digest);
  if (same != all.end() && (!named || *same == *named)) return *same;
  if (!named || (report.layout && report.layout->insecure)) return std::nullopt;
  throw Error(Code::srs_corrupt,
              std::format("{} has digest {}, but Filecoin's {} has {}. Remove the file, and fetch "
                          "it again with `lotus fetch-params {}`.",
                          printable(args.file), report.digest, named->name(), named->digest(),
                          named->size->name));
}

std::string comparison(const Report& report) {
  if (report.circuit) return "matches Filecoin's published " + report.circuit->name();
  if (!report.listed_as.empty()) return "matches " + printable(report.listed_as);
  return "none of Filecoin's published .params files; --manifest compares with another list";
}

void print_report_json(const Arguments& args, const io::File& file, const Report& report) {
  Json points = Json::object({{"ic", report.ic}});
  Json json = Json::object({{"ok", true},
                            {"file", args.file},
                            {"kind", report.layout ? "params" : "vk"},
                            {"bytes", file.size()},
                            {"digest", report.digest},
                            {"listed_as", report.listed_as.empty() ? Json() : report.listed_as},
                            {"circuit", report.circuit ? Json(report.circuit->name()) : Json()}});
  if (const auto& layout = report.layout) {
    for (const io::Section& section : layout->queries.values) {
      points.set(section.name, section.count);
    }
    json.set("log_domain", std::bit_width(layout->queries[io::Query::h].count))
        .set("insecure", layout->insecure)
        .set("contributions", layout->contributions ? Json(*layout->contributions) : Json());
  }
  print_json(json.set("points", points));
}

void print_report(const io::File& file, const Report& report) {
  print(std::format("{}: {}", file.label(), styled("ok", Style::good)));
  Table table({"", ""});
  table.add({"size", format_bytes(file.size())});
  table.add({"inputs", std::format("{}, and the leading one", report.ic - 1)});
  if (const auto& layout = report.layout) {
    table.add({"domain", std::format("2^{}", std::bit_width(layout->queries[io::Query::h].count))});
    table.add(
        {"points",
         std::format("ic {}, h {}, l {}, a {}, b {}, all on their curves", report.ic,
                     layout->queries[io::Query::h].count, layout->queries[io::Query::l].count,
                     layout->queries[io::Query::a].count, layout->queries[io::Query::b_g1].count)});
    if (layout->insecure) {
      table.add(
          {"origin", styled("INSECURE: a test set-up, whose secrets are known", Style::warning)});
    } else if (layout->contributions) {
      table.add({"origin", std::format("a ceremony trailer lists {} contributions (not verified)",
                                       *layout->contributions)});
    }
  }
  table.add({"digest", report.digest});
  table.add({"manifest", comparison(report)});
  table.print("  ");
}

Exit check(Arguments args, const Globals& globals) {
  std::optional<io::File> file;
  std::optional<io::Manifest> manifest;
  try {
    args.file =
        locate_params(args.file, node_params_folder(args.params_dir, globals), Need::parameters);
    file.emplace(open(args.file));
    if (!args.manifest.empty()) manifest = io::read_manifest(open(args.manifest));
  } catch (const Error& error) {
    const bool unreadable = error.code() == Code::io_failed || error.code() == Code::srs_corrupt;
    print_error(unreadable ? Error(Code::malformed_input, error.what()) : error, globals);
    return Exit::unusable;
  }

  Report report = inspect(*file, args.file);
  if (manifest) {
    report.listed_as = find_in(*manifest, args, report);
  } else {
    report.circuit = find_published(args, report);
    if (report.circuit) report.listed_as = report.circuit->file_name();
  }
  if (globals.json) {
    print_report_json(args, *file, report);
  } else {
    print_report(*file, report);
  }
  return Exit::yes;
}

Command check_command() {
  auto args = std::make_shared<Arguments>();
  return {
      .name = "check",
      .summary = "Check a .params or .vk file: its length, every point and its digest",
      .description =
          "Exits with 0 for a sound file, and 1 for one that is damaged or differs from what "
          "Filecoin published under its name. It needs no agent and little memory.",
      .options = {{"file", "FILE", "The file to check, or a name such as porep-32g", &args->file,
                   kRequired},
                  {"--manifest", "FILE", "A parameters.json, in place of the built-in digests",
                   &args->manifest},
                  node_params_folder_option(&args->params_dir)},
      .examples = {"sealant params check winning-32g", "sealant params check test/porep.params"},
      .run = [args](const Globals& globals) { return check(*args, globals); }};
}

}  // namespace

Command params_command() {
  return {.name = "params",
          .summary = "Check and prepare parameter files",
          .subcommands = {check_command(), params_prepare_command()}};
}

}  // namespace sealant::cli
