#include "tools/gateway/spool.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdlib>
#include <format>

#include "io/base/text.h"
#include "ipc/sealed_file.h"
#include "tools/gateway/options.h"

namespace sealant::gateway {
namespace {

/// Whether the disk can give the file `bytes`, and still leave some for the rest of the node.
bool reserve(int fd, std::uint64_t bytes) {
  struct statvfs disk{};
  if (::fstatvfs(fd, &disk) == 0 && disk.f_bavail * disk.f_frsize < bytes + limits::kSpareDisk) {
    return false;
  }
  // ZFS and NFS may be unable to reserve. There a full disk shows in a write.
  return ::fallocate(fd, 0, 0, static_cast<off_t>(bytes)) == 0 || errno != ENOSPC;
}

}  // namespace

void Spool::File::append(std::string_view bytes) {
  write_at(fd_.get(), size_, std::as_bytes(std::span(bytes)), label_);
  size_ += bytes.size();
}

Fd Spool::File::sealed() && {
  const std::shared_ptr<void> counted = std::move(counted_);
  Fd fd = std::move(fd_);
  if (is_in_memory_) {
    ipc::seal_file(fd.get());
    return fd;
  }
  const Mapping mapping(fd.get(), size_, Mapping::Access::read, label_);
  const std::string_view bytes(reinterpret_cast<const char*>(mapping.bytes().data()), size_);
  return ipc::make_sealed_file({&bytes, 1});
}

Spool::Spool(std::string folder) : folder_(std::move(folder)) {
  try {
    static_cast<void>(open_on_disk());
  } catch (const Error& error) {
    throw Error(Code::bad_argument, std::string(error.what()) + " Choose another --spool-dir.");
  }
}

Spool::File Spool::open_in_memory() {
  File file;
  file.label_ = "a request's vanilla proofs";
  file.fd_ = ipc::make_sealable_file();
  file.is_in_memory_ = true;
  return file;
}

Spool::File Spool::open_on_disk() const {
  File file;
  file.label_ = "a waiting seal's file in " + printable(folder_);
  std::string path = folder_ + "/sealant-seal-XXXXXX";
  file.fd_ = Fd(::mkostemp(path.data(), O_CLOEXEC));
  if (!file.fd_) throw system_error("Cannot make " + file.label_);
  ::unlink(path.c_str());
  return file;
}

Spool::File Spool::open(std::uint64_t bytes) {
  std::unique_lock lock(mutex_);
  const bool fits = memory_bytes_ + bytes <= limits::kWaitingSealMemory;
  std::uint64_t& total = fits ? memory_bytes_ : disk_bytes_;
  total += bytes;
  lock.unlock();
  std::shared_ptr<void> counted(nullptr, [this, &total, bytes](void* /*nothing*/) {
    const std::scoped_lock again(mutex_);
    total -= bytes;
  });

  File file = fits ? open_in_memory() : open_on_disk();
  if (!fits && !reserve(file.fd_.get(), bytes)) {
    throw Error(Code::limit_exceeded,
                std::format("The disk of {} has no room for another waiting seal ({}). Free some "
                            "space, or choose another --spool-dir.",
                            printable(folder_), format_bytes(bytes)));
  }
  file.counted_ = std::move(counted);
  return file;
}

std::uint64_t Spool::disk_bytes() const {
  const std::scoped_lock lock(mutex_);
  return disk_bytes_;
}

}  // namespace sealant::gateway
