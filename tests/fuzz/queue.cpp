// Queue files: as they come, and as the snapshot of a sound file, which gets past the checksum.
#include <string>

#include "fuzz.h"
#include "ipc/queue/layout.h"
#include "ipc/queue/reader.h"

void sealant::test::fuzz(std::string_view input) {
  using namespace ipc::queue;
  accepts([&] { read(file_of(input).get(), "file"); });

  const auto slot_bytes = static_cast<std::uint32_t>(sizeof(SlotHeader) + input.size());
  const Header header{.magic = kMagic, .version = kVersion, .slot_bytes = slot_bytes};
  const SlotHeader slot{.text_bytes = input.size(), .checksum = checksum(input)};
  std::string file(reinterpret_cast<const char*>(&header), sizeof(header));
  file.append(reinterpret_cast<const char*>(&slot), sizeof(slot)).append(input);
  file.resize(file_bytes(slot_bytes));
  accepts([&] { read(file_of(file).get(), "file"); });
}
