#include "io/reader.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "io/direct.h"
#include "io/page_cache.h"
#include "io/transfer.h"
#include "io/uring.h"

namespace sealant::io {

namespace {

bool is_direct(const File& file) { return (fcntl(file.fd(), F_GETFL) & O_DIRECT) != 0; }

/// Faults in the huge pages of new memory. A fault inside a read takes the lock of the whole
/// address space, where one from here takes only its own mapping's (since Linux 6.4).
void touch(std::span<std::byte> bytes) {
  for (std::size_t at = 0; at < bytes.size(); at += kHugePage) bytes[at] = {};
  bytes.back() = {};
}

/// Tries the methods in turn on what is left of one transfer.
class Reader {
 public:
  Reader(const File& file, Transfer& transfer, const ReadOptions& options)
      : given_(file), own_(file.reopen(0)), transfer_(transfer), options_(options) {}

  bool try_direct() {
    if (options_.fill_page_cache) return false;
    if (const int error = options_.faults.direct_open_errno; error != 0) return no_direct(error);
    if (is_direct(given_)) return try_uring(given_, ReadMethod::uring_direct);
    const std::optional<File> direct = given_.reopen(O_DIRECT);
    return direct ? try_uring(*direct, ReadMethod::uring_direct) : no_direct(errno);
  }

  bool try_buffered() { return try_uring(buffered(), ReadMethod::uring_buffered); }

  void copy(ReadMethod method) {
    report_.method = method;
    transfer_.run([&](Transfer::Cursor& cursor) {
      while (Transfer::Task* task = cursor.next()) {
        touch(task->piece.bytes);
        buffered().read(task->file_offset, task->piece.bytes);
        cursor.finish(*task);
      }
    });
  }

  /// Records why a method is not used, and returns false.
  bool give_up(const std::string& reason) {
    report_.fallback += (report_.fallback.empty() ? "" : "; ") + reason;
    return false;
  }

  [[nodiscard]] const ReadReport& report() const { return report_; }

 private:
  [[nodiscard]] const File& buffered() const { return own_ ? *own_ : given_; }

  bool no_direct(int error) {
    if (error == EINVAL) return give_up("the file system has no O_DIRECT");
    return give_up("the file cannot be opened again with O_DIRECT (" +
                   std::generic_category().message(error) + ")" +
                   (error == EACCES ? ": let this user read it" : ""));
  }

  bool try_uring(const File& file, ReadMethod method) {
    const unsigned depth = std::max(2U, options_.reads_in_flight / transfer_.threads());
    try {
      transfer_.run([&](Transfer::Cursor& cursor) {
        read_with_uring(file, method, depth, cursor, options_.faults);
      });
    } catch (const MethodUnusable& problem) {
      return give_up(problem.what());
    }
    report_.method = method;
    return true;
  }

  const File& given_;
  std::optional<File> own_;
  Transfer& transfer_;
  const ReadOptions& options_;
  ReadReport report_;
};

}  // namespace

std::string_view name(ReadMethod method) {
  switch (method) {
    case ReadMethod::page_cache:
      return "page cache";
    case ReadMethod::uring_direct:
      return "io_uring direct";
    case ReadMethod::uring_buffered:
      return "io_uring buffered";
    case ReadMethod::pread:
      break;
  }
  return "pread";
}

ReadReport read_ranges(const File& file, std::span<const ReadRange> ranges,
                       const std::function<void(const Piece&)>& on_piece,
                       const ReadOptions& options) {
  Transfer transfer(file, ranges, on_piece, options);
  Reader reader(file, transfer, options);
  if (!options.faults.ignore_page_cache && is_in_page_cache(file, ranges)) {
    reader.copy(ReadMethod::page_cache);
    return reader.report();
  }

  if (const std::string problem = uring_problem(options.faults); !problem.empty()) {
    reader.give_up(problem);
  } else if (reader.try_direct() || reader.try_buffered()) {
    return reader.report();
  }
  if (options.require_io_uring) {
    throw Error(Code::fallback_refused,
                file.label() + " could be read only with pread, which the settings forbid: " +
                    reader.report().fallback + ".");
  }
  reader.copy(ReadMethod::pread);
  return reader.report();
}

std::string io_uring_problem() { return uring_problem({}); }

}  // namespace sealant::io
