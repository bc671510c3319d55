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

/// What a file without our magic number seems to be.
const char* describe_foreign(std::string_view start) {
  if (start.empty()) return "is empty";
  if (start.find_first_not_of('\0') == std::string_view::npos) return "starts with only zeros";
  if (start.starts_with("wtns")) return "is a circom witness, which has no rows a, b and c";
  const std::size_t first = start.find_first_not_of(" \t\r\n\xef\xbb\xbf");
  if (first != std::string_view::npos && start[first] == '<') return "is an HTML or XML page";
  return "does not start with \"SEALWTNS\"";
}

FileHeader parse_header(std::string_view start, std::uint64_t file_bytes,
                        const std::string& label) {
  FileHeader header{};
  std::memcpy(&header, start.data(), std::min(start.size(), sizeof header));
  if (header.magic != kFileMagic) {
    throw Error(Code::witness_malformed, label + " is not a witness file: it " +
                                             describe_foreign(start) +
                                             ". `sealant gen` makes such files.");
  }
  if (start.size() < sizeof header) {
    throw Error(Code::witness_malformed, label + " ends inside its header. Copy it again.");
  }
  if (header.version != kFileVersion) {
    throw Error(Code::unsupported_version, label + " has witness format " +
                                               std::to_string(header.version) +
                                               ", and this version reads format " +
                                               std::to_string(kFileVersion) + ". Upgrade Sealant.");
  }
  const std::uint64_t body_bytes = file_bytes - sizeof header;
  if (body_bytes != header.body_bytes) {
    throw Error(Code::witness_malformed,
                label + (body_bytes < header.body_bytes ? " is cut short" : " is too long") +
                    ": it has " + std::to_string(body_bytes) + " bytes of blocks, not " +
                    std::to_string(header.body_bytes) + ". Copy it again.");
  }
  return header;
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

File::File(const std::string& path) : fd_(open_file(path, O_RDONLY)), label_(printable(path)) {
  const std::uint64_t file_bytes = file_size(fd_.get(), label_);
  std::string start(std::min<std::uint64_t>(file_bytes, 512), '\0');
  read(0, start.data(), start.size());
  const FileHeader header = parse_header(start, file_bytes, label_);
  shape_ = header.shape;
  const auto read_header = [&](std::uint32_t /*extent*/, std::size_t offset) {
    BlockHeader block{};
    read(sizeof header + offset, &block, sizeof block);
    return block;
  };
  try {
    blocks_ = find_blocks(shape_, std::array<std::size_t, 1>{header.body_bytes}, read_header);
  } catch (const Error& error) {
    throw Error(error.code(), label_ + ": " + error.what());
  }
}

void File::read_payload(const PlacedBlock& block, std::byte* out) const {
  const BlockHeader& header = block.header;
  read(sizeof(FileHeader) + block.payload_offset, out,
       payload_bytes(header.encoding, header.count, header.escapes));
}

void File::read(std::uint64_t offset, void* out, std::size_t bytes) const {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count = ::pread(fd_.get(), static_cast<char*>(out) + done, bytes - done,
                                  static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) throw system_error("Cannot read " + label_);
    if (count == 0) {
      throw Error(Code::witness_malformed,
                  label_ + " was cut short after it was opened. Write it again.");
    }
    done += std::max<ssize_t>(count, 0);
  }
}

}  // namespace sealant::witness
