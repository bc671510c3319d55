#include "agent/srs/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "agent/format.h"
#include "agent/limits.h"
#include "io/base/text.h"
#include "prover/filecoin/circuit_rows.h"

namespace sealant::agent {
namespace {

/// A FIFO or a terminal in a file's place must not make the agent wait.
constexpr int kOpenFlags = O_RDONLY | O_NONBLOCK | O_NOCTTY;

std::string base_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

SrsFile describe(int fd, const std::string& name, std::string manifest_name) {
  SrsFile source;
  source.file_name = printable(base_name(name), limits::kNameBytes);
  source.circuit = filecoin::find_circuit(source.file_name);
  source.name = source.circuit ? source.circuit->name() : source.file_name;
  source.manifest_name = std::move(manifest_name);
  source.file = std::make_shared<io::File>(fd, source.file_name);
  source.sizes = prover::read_srs_sizes(fd, source.file_name);
  source.priority = infer_priority(source.file_name, source.sizes.ic, source.sizes.domain());
  return source;
}

SrsFile describe_own(const Fd& fd, const std::string& name) {
  fcntl(fd.get(), F_SETFL, 0);  // io_uring would take O_NONBLOCK at its word.
  return describe(fd.get(), name, base_name(name));
}

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

/// The file that `name` stands for in the folder. A file of that very name goes first.
std::string file_in(const std::string& params_dir, const std::string& name) {
  const auto circuit = filecoin::find_circuit(name);
  if (!circuit || exists(params_dir + "/" + name)) return name;
  const std::string path = params_dir + "/" + circuit->file_name();
  if (exists(path) || errno != ENOENT) return circuit->file_name();
  throw Error(Code::not_found,
              text("the parameters of {} are missing: fetch them with `lotus fetch-params {}`, or "
                   "set params_dir to their folder. There is no {}",
                   circuit->name(), circuit->size->name, path));
}

bool may_read(const Client& client, const struct stat& file) {
  if (client.peer.uid == file.st_uid) return (file.st_mode & S_IRUSR) != 0;
  const bool in_group = std::ranges::count(client.groups, file.st_gid) != 0;
  return (file.st_mode & (in_group ? S_IRGRP : S_IROTH)) != 0;
}

}  // namespace

SrsFile open_passed(int fd, const std::string& label) {
  std::array<char, 4096> path{};
  const ssize_t length = readlink(text("/proc/self/fd/{}", fd).c_str(), path.data(), path.size());
  const std::string own_name = base_name({path.data(), length < 0 ? 0 : std::size_t(length)});
  return describe(fd, label.empty() ? own_name : label, own_name);
}

SrsFile open_named(const std::string& params_dir, const std::string& name, const Client& client) {
  if (name.empty() || name.size() > limits::kNameBytes || name == "." || name == ".." ||
      name.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
    throw Error(Code::bad_argument,
                text("\"{}\" is not a bare file name: name a file in {}, or pass a descriptor",
                     printable(name, limits::kNameBytes), params_dir));
  }
  const std::string path = params_dir + "/" + file_in(params_dir, name);
  if (client.is_operator()) return describe_own(open_file(path, kOpenFlags), path);

  const auto refuse = [&](std::string_view cause) {
    return Error(Code::permission_denied,
                 text("user {} may not name {}: {}. Give the file's path in place of its name",
                      client.peer.uid, path, cause));
  };
  // Whoever can write to the folder could link to a file that only the agent can reach.
  struct stat status{};
  const bool link = lstat(path.c_str(), &status) == 0 && S_ISLNK(status.st_mode);
  if (link) throw refuse("it is a symbolic link");
  const Fd fd = open_file(path, kOpenFlags | O_NOFOLLOW);
  if (fstat(fd.get(), &status) != 0 || !may_read(client, status)) {
    throw refuse("its mode does not let that user read it");
  }
  return describe_own(fd, path);
}

SrsFile open_configured(const std::string& params_dir, const std::string& name_or_path) {
  const bool is_path = name_or_path.find('/') != std::string::npos ||
                       (!exists(params_dir + "/" + name_or_path) && exists(name_or_path));
  const std::string path =
      is_path ? name_or_path : params_dir + "/" + file_in(params_dir, name_or_path);
  return describe_own(open_file(path, kOpenFlags), path);
}

std::string prepared_path(const std::string& cache_dir, const SrsFile& source) {
  if (cache_dir.empty() || !source.circuit) return {};
  return filecoin::prepared_path(cache_dir, *source.circuit);
}

bool was_rewritten(const io::File& file) {
  return io::File(file.fd(), file.label()).identity() != file.identity();
}

bool same_content(const io::File& one, const io::File& other) {
  return one.identity() == other.identity() && one.changed_ns() == other.changed_ns();
}

bool was_touched(const io::File& file) {
  return !same_content(file, io::File(file.fd(), file.label()));
}

bool has_changed(const io::File& file) {
  struct stat status{};
  return fstat(file.fd(), &status) != 0 || status.st_nlink == 0 || was_touched(file);
}

}  // namespace sealant::agent
