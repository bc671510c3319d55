#include "ipc/witness/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <memory>

#include "io/base/error.h"
#include "io/base/text.h"

namespace sealant::witness {
namespace {

constexpr std::array<char, 8> kFileMagic = {'S', 'E', 'A', 'L', 'W', 'T', 'N', 'S'};

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash + 1);
}

Mapping map_file(const std::string& path) {
  const Fd fd = open_file(path, O_RDONLY);
  const std::string label = printable(path);
  return {fd.get(), file_size(fd.get(), label), Mapping::Access::read, label};
}

/// What a file without our magic number seems to be.
const char* describe_foreign(Extent bytes) {
  const std::string_view start(reinterpret_cast<const char*>(bytes.data()),
                               std::min<std::size_t>(bytes.size(), 512));
  if (start.empty()) return "is empty";
  if (start.find_first_not_of('\0') == std::string_view::npos) return "starts with only zeros";
  if (start.starts_with("wtns")) return "is a circom witness, which has no rows a, b and c";
  const std::size_t first = start.find_first_not_of(" \t\r\n\xef\xbb\xbf");
  if (first != std::string_view::npos && start[first] == '<') return "is an HTML or XML page";
  return "does not start with \"SEALWTNS\"";
}

}  // namespace

FileWriter::FileWriter(std::string path, Shape shape)
    : path_(std::move(path)),
      partial_path_(path_ + ".partial-" + std::to_string(getpid())),
      shape_(shape),
      fd_(::open(folder_of(path_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)) {
  if (fd_) return;
  // Not every file system has unnamed files.
  fd_ = Fd(::open(partial_path_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
  if (!fd_) throw system_error("Cannot write " + printable(path_));
  named_ = true;
}

FileWriter::~FileWriter() {
  if (named_) ::unlink(partial_path_.c_str());
}

void FileWriter::write_at(std::uint64_t offset, const void* data, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t written = ::pwrite(fd_.get(), static_cast<const char*>(data) + done, bytes - done,
                                     static_cast<off_t>(offset + done));
    if (written < 0 && errno != EINTR) throw system_error("Cannot write " + printable(path_));
    done += std::max<ssize_t>(written, 0);
  }
}

void FileWriter::store(std::size_t bytes, const Fill& fill) {
  const auto block = std::make_unique_for_overwrite<std::byte[]>(bytes);
  fill(block.get());
  write_at(sizeof(FileHeader) + body_bytes_.fetch_add(bytes), block.get(), bytes);
}

std::uint64_t FileWriter::finish() {
  const FileHeader header{kFileMagic, kFileVersion, shape_, body_bytes_, {}};
  write_at(0, &header, sizeof header);
  named_ = named_ || ::linkat(AT_FDCWD, descriptor_path(fd_.get()).c_str(), AT_FDCWD,
                              partial_path_.c_str(), AT_SYMLINK_FOLLOW) == 0;
  if (!named_ || std::rename(partial_path_.c_str(), path_.c_str()) != 0) {
    throw system_error("Cannot write " + printable(path_));
  }
  named_ = false;
  return sizeof header + header.body_bytes;
}

void write_file(const std::string& path, const Source& source) {
  FileWriter writer(path, source.shape());
  writer.append(source);
  writer.finish();
}

View parse_file(Extent bytes, const std::string& label) {
  FileHeader header{};
  if (!bytes.empty()) std::memcpy(&header, bytes.data(), std::min(bytes.size(), sizeof header));
  if (header.magic != kFileMagic) {
    throw Error(Code::witness_malformed, label + " is not a witness file: it " +
                                             describe_foreign(bytes) +
                                             ". `sealant gen` makes such files.");
  }
  if (bytes.size() < sizeof header) {
    throw Error(Code::witness_malformed, label + " ends inside its header. Copy it again.");
  }
  if (header.version != kFileVersion) {
    throw Error(Code::unsupported_version, label + " has witness format " +
                                               std::to_string(header.version) +
                                               ", and this version reads format " +
                                               std::to_string(kFileVersion) + ". Upgrade Sealant.");
  }
  const Extent body = bytes.subspan(sizeof header);
  if (body.size() != header.body_bytes) {
    throw Error(Code::witness_malformed,
                label + (body.size() < header.body_bytes ? " is cut short" : " is too long") +
                    ": it has " + std::to_string(body.size()) + " bytes of blocks, not " +
                    std::to_string(header.body_bytes) + ". Copy it again.");
  }
  try {
    return {header.shape, {body}};
  } catch (const Error& error) {
    throw Error(error.code(), label + ": " + error.what());
  }
}

File::File(const std::string& path)
    : mapping_(map_file(path)), view_(parse_file(mapping_.bytes(), printable(path))) {}

}  // namespace sealant::witness
