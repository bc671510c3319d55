#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/digest.h"
#include "io/params_layout.h"
#include "tests/support/files.h"

#include "failure.h"

namespace sealant::test {
namespace {

using io::File;
std::string count(std::uint32_t n) { return {char(n >> 24), char(n >> 16), char(n >> 8), char(n)}; }

std::string section(std::uint32_t points, std::size_t point_bytes = 96) {
  return count(points) + std::string(points * point_bytes, '\x01');
}

const std::string kKey = std::string(864, '\x01') + section(2);
const std::string kUpToB = kKey + section(7) + section(3) + section(4) + section(2);
const std::string kParams = kUpToB + section(2, 192);

struct Scratch {
  TempDir folder;

  [[nodiscard]] File file(const std::string& bytes) const {
    write_file(folder / "file", bytes);
    return File(folder / "file");
  }
  void layout_fails(const std::string& bytes, Code code, const std::string& words) const {
    check_fails(code, words, [&] { io::read_params_layout(file(bytes)); });
  }
};

TEST_CASE("The Sapling parameters have their published layout and digest", "[io]") {
  const File file(data_file("zcash/sapling-output.params"));
  const io::ParamsLayout layout = io::read_params_layout(file);
  CHECK(layout.ic.count == 6);
  CHECK(layout[io::Query::h].count == 8191);
  CHECK(layout[io::Query::l].count == 7821);
  CHECK(layout[io::Query::a].count == 6298);
  CHECK(layout[io::Query::b_g1].count == 4850);
  CHECK(layout[io::Query::b_g2].count == 4850);
  CHECK(file.size() - layout[io::Query::b_g2].end() == 52'836);
  CHECK(layout.contributions == 97);
  CHECK_FALSE(layout.insecure);
  CHECK(io::filecoin_digest(file) == "657e3d38dbb5cb5e7dd2970e8b03d69b");

  const File key(data_file("zcash/sapling-output.vk"));
  CHECK(io::read_key_layout(key).end() == key.size());
  CHECK(io::read_key_layout(file).offset == 868);
}

TEST_CASE_METHOD(Scratch, "A file cut anywhere names the place", "[io]") {
  const std::string whole = kParams + std::string(64, 'x') + count(1) + std::string(544, 'y');
  const io::ParamsLayout layout = io::read_params_layout(file(whole));
  for (const io::Section& part :
       {layout.ic, layout[io::Query::h], layout[io::Query::l], layout[io::Query::a],
        layout[io::Query::b_g1], layout[io::Query::b_g2]}) {
    for (const std::uint64_t size : {part.offset - 3, part.offset, part.end() - 1}) {
      layout_fails(whole.substr(0, size), Code::srs_truncated,
                   "inside section \"" + std::string(part.name) + "\"");
    }
  }
  layout_fails("", Code::srs_truncated, "is empty");
  layout_fails(whole.substr(0, 863), Code::srs_truncated, "inside the verifying key");
  layout_fails(kKey, Code::srs_truncated, "as a .vk file does");
  layout_fails(whole.substr(0, kParams.size() + 67), Code::srs_truncated, "ceremony trailer");
  layout_fails(whole.substr(0, whole.size() - 1), Code::srs_truncated, "ceremony trailer");
  layout_fails(kKey + count(0xFFFFFFFF), Code::srs_truncated, "384.0 GiB expected");
}

TEST_CASE_METHOD(Scratch, "A failed download or a foreign file is called what it is", "[io]") {
  layout_fails("<!DOCTYPE html><title>504</title>", Code::srs_corrupt, "web page");
  layout_fails("\xEF\xBB\xBF\r\n <html>" + std::string(4000, ' '), Code::srs_corrupt, "web page");
  layout_fails(R"({"error": "not found"})", Code::srs_corrupt, "is text");
  layout_fails("\x1f\x8b" + kParams, Code::srs_corrupt, "does not start with");
  for (std::size_t kept = 0; kept + 96 <= kParams.size(); kept += 97) {
    layout_fails(kParams.substr(0, kept) + std::string(kParams.size() - kept, '\0'),
                 Code::srs_corrupt, "zero-filled");
  }
  const std::string ends_at_infinity =
      kUpToB + count(2) + std::string(192, 1) + '\x40' + std::string(191, 0);
  CHECK(io::read_params_layout(file(ends_at_infinity))[io::Query::b_g2].count == 2);
  layout_fails(kKey + section(6), Code::srs_corrupt, "power of two");
  layout_fails(kUpToB + section(3, 192), Code::srs_corrupt, "but 2 in section \"b_g1\"");
  layout_fails(kParams + std::string(64, 'x') + count(0) + "more", Code::srs_corrupt,
               "no ceremony");
}

TEST_CASE_METHOD(Scratch, "Only our trailer marks parameters as insecure", "[io]") {
  const auto bytes = io::insecure_trailer();
  std::string trailer(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const io::ParamsLayout marked = io::read_params_layout(file(kParams + trailer));
  CHECK(marked.insecure);
  CHECK(marked.contributions == 0);

  const std::string smallest =
      kKey + section(0) + section(0) + section(1) + section(0) + section(0);
  CHECK(io::read_params_layout(file(smallest + trailer)).insecure);
  CHECK_FALSE(io::read_params_layout(file(smallest)).contributions);
  trailer[63] = ' ';
  CHECK_FALSE(io::read_params_layout(file(kParams + trailer)).insecure);
}

TEST_CASE_METHOD(Scratch, "The digest is a prefix of BLAKE2b-512, and can be cancelled", "[io]") {
  CHECK(io::filecoin_digest(file("abc")) == "ba80a53f981c4d0d6a2797b69f12f6e9");  // RFC 7693
  const File large = file(std::string(3'000'000, 'x'));
  std::uint64_t seen = 0;
  io::filecoin_digest(large, [&](std::uint64_t done, std::uint64_t total) {
    seen = done;
    return total == 3'000'000;
  });
  CHECK(seen == 3'000'000);
  check_fails(Code::cancelled, "cancelled",
              [&] { io::filecoin_digest(large, [](auto, auto) { return false; }); });
}

TEST_CASE("Filecoin's manifest is read", "[io]") {
  const std::filesystem::path path = data_file("filecoin/parameters.json");
  const std::string text = read_file(path);
  std::size_t digests = 0;
  for (std::size_t at = 0; (at = text.find("\"digest\"", at + 1)) != std::string::npos;) ++digests;
  const io::Manifest manifest = io::read_manifest(File(path));
  CHECK(manifest.size() == digests);
  for (const auto& [name, digest] : manifest) {
    CHECK(text.substr(text.find("\"digest\": \"", text.find(name)) + 11, 32) == digest);
  }
}

TEST_CASE_METHOD(Scratch, "A manifest is read as people save it, or refused with the cause",
                 "[io]") {
  const io::Manifest expected{{"x.vk", "657e3d38dbb5cb5e7dd2970e8b03d69b"}};
  CHECK(io::read_manifest(file("\xEF\xBB\xBF{\r\n\r\n\"x.vk\": {\"digest\": "
                               "\"657E3D38DBB5CB5E7DD2970E8B03D69B \"}}")) == expected);
  const auto fails = [&](const std::string& text, const std::string& words) {
    check_fails(Code::srs_corrupt, words, [&] { io::read_manifest(file(text)); });
  };
  fails(std::string("\xFF\xFE{\0}\0", 6), "not valid JSON in UTF-8");
  fails(std::string("{\0}\0", 4), "not valid JSON in UTF-8");
  fails("", "not valid JSON");
  fails("{\n\n\"x\" 1}", "at line 3");
  fails("[]", "not a JSON object");
  fails(R"({"x": 1e999})", "too large");
  fails(R"({"x": 1})", "for \"x\"");
  fails(R"({"x\n": {"digest": "657e"}})", R"(for "x\n")");
  fails("{\"x\\u007f\\u202e\": 1}", "for \"x\\u007f\\u202e\"");
  fails("{\"" + std::string(5000, 'x') + "\": 1}", "for \"" + std::string(255, 'x') + ". Use");
}

TEST_CASE_METHOD(Scratch, "Only a regular file that is open for reading is taken", "[io]") {
  write_file(folder / "secret", "bytes");
  REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  const auto fails = [](const std::filesystem::path& path, const std::string& words) {
    check_fails(Code::io_failed, words, [&] { const File opened(path); });
  };
  fails(folder / "absent", "No such file");
  fails(folder.path(), "a folder");
  fails(folder / "pipe", "not a regular file");
  for (const int flags : {O_WRONLY, O_PATH, O_ACCMODE}) {
    const int fd = open((folder / "secret").c_str(), flags);
    check_fails(Code::io_failed, "not open for reading", [&] { const File given(fd, "secret"); });
    CHECK(close(fd) == 0);
  }
}

}  // namespace
}  // namespace sealant::test
