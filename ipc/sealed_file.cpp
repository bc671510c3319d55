#include "ipc/sealed_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace sealant::ipc {
namespace {

constexpr int kSeals = F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW;

}  // namespace

Fd make_sealable_file() {
  Fd fd(::memfd_create("sealant-vanilla", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!fd) throw system_error("Cannot make a memfd for the vanilla proofs");
  return fd;
}

void seal_file(int fd) {
  if (::fcntl(fd, F_ADD_SEALS, kSeals) != 0) throw system_error("Cannot seal a memfd");
}

Fd make_sealed_file(std::span<const std::string_view> pieces) {
  Fd fd = make_sealable_file();
  for (std::string_view rest : pieces) {
    while (!rest.empty()) {
      const ssize_t written = ::write(fd.get(), rest.data(), rest.size());
      if (written < 0 && errno == EINTR) continue;
      if (written < 0) throw system_error("Cannot copy the vanilla proofs to a memfd");
      rest.remove_prefix(written);
    }
  }
  seal_file(fd.get());
  return fd;
}

std::uint64_t sealed_file_size(int fd) {
  const int seals = ::fcntl(fd, F_GET_SEALS);
  if (seals < 0 || (seals & kSeals) != kSeals) {
    throw Error(Code::bad_argument,
                "The vanilla proofs could still change. Pass them in a memfd that has "
                "F_SEAL_WRITE, F_SEAL_SHRINK and F_SEAL_GROW.");
  }
  return file_size(fd, "The vanilla proofs");
}

}  // namespace sealant::ipc
