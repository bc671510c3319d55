// `sealant top`. The only file that sees FTXUI.
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ftxui/component/component.hpp>
#include <ftxui/component/event.hpp>
#include <ftxui/component/loop.hpp>
#include <ftxui/component/screen_interactive.hpp>
#include <ftxui/dom/elements.hpp>
#include <ftxui/screen/terminal.hpp>
#include <memory>
#include <optional>
#include <thread>

#include "io/base/system.h"
#include "tools/cli/commands.h"
#include "tools/cli/inspect.h"
#include "tools/cli/top_history.h"

namespace sealant::cli {
namespace {

using namespace ftxui;

struct Arguments {
  QueueSource source;
  double interval_s = 1;
};

Decorator paint(Color colour) { return colour_enabled() ? color(colour) : Decorator(nothing); }

Decorator paint(Style style) {
  return paint(style == Style::good      ? Color::Green
               : style == Style::warning ? Color::Yellow
                                         : Color::Red);
}

/// Exactly `columns` wide, the last of them a space.
Element cell(const std::string& content, int columns) {
  return text(printable(content, columns - 1)) | size(WIDTH, EQUAL, columns);
}

Element bar(double share, int columns) {
  return hbox({text("["), gauge(static_cast<float>(share)) | paint(Color::Cyan) | flex,
               text("] ")}) |
         size(WIDTH, EQUAL, columns);
}

double share(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string percent(double share) { return std::to_string(std::lround(100 * share)) + "%"; }

double latest(const History::Series& series) { return series.empty() ? 0 : series.back(); }

/// The newest values at the right, two a column. The top is `full`, or the greatest value.
Element chart(const std::string& title, const History::Series& series, double full, int rows) {
  for (const double value : series) full = std::max(full, value);
  const auto heights = [series, full](int points, int levels) {
    std::vector<int> out(std::max(points, 0));
    auto value = series.rbegin();
    for (auto point = out.rbegin(); point != out.rend() && value != series.rend(); ++point) {
      *point = full <= 0 ? 0 : static_cast<int>(std::ceil(*value++ / full * (levels - 1)));
    }
    return out;
  };
  return window(text(" " + title + " "),
                graph(heights) | paint(Color::Cyan) | size(HEIGHT, EQUAL, rows));
}

/// One screenful. Where rows are short, the charts go first and the jobs last.
class Frame {
 public:
  Frame(const queue::Report& report, const History& history, Dimensions screen)
      : report_(report), now_(report.snapshot), history_(history), screen_(screen) {}

  [[nodiscard]] Element render() const {
    Elements top = header();
    add_devices(top);
    add_memory(top);
    const Elements bottom = footer();
    int free_rows = screen_.dimy - static_cast<int>(top.size() + bottom.size());
    constexpr int kLeastJobRows = 7;
    if (const int rows = std::min(free_rows - kLeastJobRows - 2, screen_.dimy / 6); rows >= 2) {
      top.push_back(charts(rows));
      free_rows -= rows + 2;
    }
    return vbox({vbox(top), vbox(jobs(free_rows)), filler(), vbox(bottom)});
  }

 private:
  [[nodiscard]] Elements header() const {
    const std::string state = state_word(report_);
    const std::string quit = "q quits";
    Elements lines = {
        hbox({text("Sealant ") | bold, text(state) | bold | paint(style_of(report_.state)),
              cell(" (" + state_detail(report_) + ")  " + now_.backend + "  pid " +
                       std::to_string(now_.pid) + "  clients " + std::to_string(now_.clients),
                   std::max(2, screen_.dimx - 8 - static_cast<int>(state.size() + quit.size()))),
              text(quit) | dim})};
    std::string kinds;
    for (const auto& fallback : now_.fallbacks)
      kinds += (kinds.empty() ? "" : ", ") + fallback.kind;
    if (!kinds.empty()) lines.push_back(text("Fall-backs: " + kinds) | paint(Style::warning));
    return lines;
  }

  [[nodiscard]] Element gauge_line(const std::string& label, double filled,
                                   const std::string& note) const {
    const int label_columns = std::clamp(screen_.dimx / 5, 8, 30);
    const int bar_columns = screen_.dimx / 4;
    return hbox({cell(label, label_columns), bar(filled, bar_columns),
                 cell(note, std::max(2, screen_.dimx + 1 - label_columns - bar_columns))});
  }

  void add_devices(Elements& lines) const {
    for (std::size_t i = 0; i < now_.devices.size(); ++i) {
      const queue::Device& device = now_.devices[i];
      std::string note = percent(history_.use_of(i));
      if (device.budget_bytes != 0)
        note += "  " + usage(device.allocated_bytes, device.budget_bytes);
      note +=
          "  " + (device.job_id == 0 ? device.state
                                     : "job " + std::to_string(device.job_id) + " " + device.phase);
      const std::string label = device.name.substr(device.name.starts_with("NVIDIA ") ? 7 : 0);
      lines.push_back(gauge_line(label, history_.use_of(i), note) |
                      (device.state == "failed" ? paint(Style::bad) : nothing));
    }
  }

  void add_memory(Elements& lines) const {
    const queue::Memory& memory = now_.memory;
    const std::uint64_t held = memory.held_bytes();
    lines.push_back(gauge_line("Host memory", share(held, memory.budget_bytes),
                               usage(held, memory.budget_bytes)));
    lines.push_back(gauge_line("Witness pool", share(memory.pool_used_bytes, memory.pool_bytes),
                               usage(memory.pool_used_bytes, memory.pool_bytes)));
  }

  [[nodiscard]] Element charts(int rows) const {
    const auto third = size(WIDTH, EQUAL, screen_.dimx / 3);
    const auto memory = static_cast<std::uint64_t>(latest(history_.memory_bytes()));
    return hbox(
        {chart("Device use " + percent(latest(history_.use())), history_.use(), 1, rows) | third,
         chart("Partitions/min " +
                   std::to_string(std::lround(latest(history_.partitions_per_minute()))),
               history_.partitions_per_minute(), 0, rows) |
             third,
         chart("Memory in use " + format_bytes(memory), history_.memory_bytes(),
               static_cast<double>(now_.memory.srs_bytes + now_.memory.pool_bytes), rows) |
             flex});
  }

  /// A job takes a second line for what it proves and waits for, while there is room for that.
  [[nodiscard]] Elements jobs(int rows) const {
    const int client_columns = std::clamp(screen_.dimx - 66, 10, 32);
    const int phase_columns = std::max(2, screen_.dimx - 54 - client_columns);
    Elements lines = {hbox({cell("JOB", 6), cell("CLIENT", client_columns), cell("CLASS", 13),
                            cell("PARTITIONS", 18), cell("AGE", 9), cell("LEFT", 9),
                            cell("PHASE", phase_columns), filler()}) |
                      inverted};
    if (now_.jobs.empty()) lines.push_back(text("No open jobs.") | dim);
    const auto room = static_cast<std::size_t>(std::max(rows - 1, 1));
    const std::size_t shown = now_.jobs.size() > room ? room - 1 : now_.jobs.size();
    std::size_t spare = now_.jobs.size() > room ? 0 : room - shown;
    for (std::size_t i = 0; i < shown; ++i) {
      const queue::Job& job = now_.jobs[i];
      lines.push_back(
          hbox({text(std::to_string(job.id) + " ") | size(WIDTH, GREATER_THAN, 6),
                cell(job.client, client_columns), cell(job.priority, 13),
                bar(share(job.partitions_done, job.partitions), 10),
                cell(std::to_string(job.partitions_done) + "/" + std::to_string(job.partitions), 8),
                cell(format_duration(age_ns(report_, job.opened_at_ns)), 9),
                cell(time_left(job), 9), text(printable(job.phase, phase_columns - 1))}));
      if (spare == 0) continue;
      --spare;
      const std::string waits = job.waits_for.empty() ? "" : ", waits for: " + job.waits_for;
      lines.push_back(cell("      " + job_subject(job) + waits, screen_.dimx + 1) | dim);
    }
    if (shown < now_.jobs.size()) {
      lines.push_back(text("and " + std::to_string(now_.jobs.size() - shown) + " more") | dim);
    }
    return lines;
  }

  [[nodiscard]] Elements footer() const {
    Elements lines;
    std::vector<queue::Srs> all = now_.srs;
    std::ranges::stable_partition(all, [](const queue::Srs& srs) { return srs.state != "loaded"; });
    all.resize(std::min<std::size_t>(all.size(), screen_.dimy / 8));
    const int name_columns = std::max(18, screen_.dimx - 36);
    for (const queue::Srs& srs : all) {
      lines.push_back(
          hbox({text("SRS ") | dim, cell(short_srs_name(srs.name, name_columns - 1), name_columns),
                cell(format_bytes(srs.bytes), 11), cell(srs.state, 10),
                srs.state == "loading" || srs.state == "streaming"
                    ? bar(share(srs.loaded_bytes, srs.bytes), 13)
                    : text(srs.insecure ? "INSECURE" : "") | paint(Style::warning)}));
    }
    if (!now_.recent_errors.empty()) {
      const queue::Problem& last = now_.recent_errors.back();
      lines.push_back(cell(format_duration(age_ns(report_, last.at_ns)) + " ago, " + last.code +
                               ": " + last.message,
                           screen_.dimx + 1) |
                      paint(Style::bad));
    }
    return lines;
  }

  const queue::Report& report_;
  const queue::Snapshot& now_;
  const History& history_;
  Dimensions screen_;
};

/// Outlasts the agent: the file is opened anew each time, so a restarted one appears by itself.
void run_live(const Arguments& args, const Globals& globals) {
  History history;
  std::optional<queue::Report> report;
  std::string trouble;
  ScreenInteractive screen = ScreenInteractive::Fullscreen();
  screen.TrackMouse(false);
  const Component view = Renderer([&] {
    if (report) return Frame(*report, history, Terminal::Size()).render();
    return vbox({paragraph(trouble), text("Waiting for an agent. q quits.") | dim});
  });
  Loop loop(&screen, CatchEvent(view, [&](const Event& event) {
    if (event == Event::Character('q') || event == Event::Escape) screen.Exit();
    return false;
  }));
  for (std::uint64_t due_ns = 0; !loop.HasQuitted();) {
    if (monotonic_ns() >= due_ns) {
      due_ns = monotonic_ns() + static_cast<std::uint64_t>(args.interval_s * 1e9);
      try {
        report = args.source.read(globals);
        history.add(*report);
      } catch (const Error& error) {
        report.reset();
        trouble = error.what();
      }
      screen.PostEvent(Event::Custom);
    }
    loop.RunOnce();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

Exit top(const Arguments& args, const Globals& globals) {
  if (args.interval_s < 0.1 || args.interval_s > 3600) {
    throw Error(Code::bad_argument, "--interval must be from 0.1 to 3600.");
  }
  if (globals.json) return print_status(args.source, globals);
  if (::isatty(STDOUT_FILENO) == 1 && ::isatty(STDIN_FILENO) == 1) {
    run_live(args, globals);
    return Exit::yes;
  }
  // A rate takes two readings.
  History history;
  history.add(args.source.read(globals));
  std::this_thread::sleep_for(std::chrono::duration<double>(args.interval_s));
  const queue::Report report = args.source.read(globals);
  history.add(report);
  Screen screen(80, 24);
  Render(screen, Frame(report, history, {screen.dimx(), screen.dimy()}).render());
  for (int y = 0; y < screen.dimy(); ++y) {
    std::string line;
    for (int x = 0; x < screen.dimx(); ++x) line += screen.at(x, y).empty() ? " " : screen.at(x, y);
    print(line.erase(line.find_last_not_of(' ') + 1));
  }
  return exit_code(report.state);
}

}  // namespace

Command top_command() {
  auto args = std::make_shared<Arguments>();
  return {.name = "top",
          .summary = "Watch the jobs, devices and memory live",
          .description =
              "It reads only the queue file. Without a terminal it prints one frame, and with "
              "--json what `sealant status` prints.",
          .options = {{"--interval", "SECONDS", "Time between updates", &args->interval_s},
                      args->source.option()},
          .examples = {"sealant top"},
          .run = [args](const Globals& globals) { return top(*args, globals); }};
}

}  // namespace sealant::cli
