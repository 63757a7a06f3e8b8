#include <fmt/core.h>
#include <libdeflate.h>

#include "base/text.h"
#include "dataset/journal/manifest.h"
#include "fuzz/targets.h"

namespace raymill::fuzz {
namespace {

// A fuzzer cannot find checksums, so a line may have "CRC" in place of its own.
std::string with_checksums(std::string_view text) {
    std::string journal;
    for (const std::string_view view : split(text, '\n')) {
        std::string line(view);
        if (const std::size_t at = line.find("CRC "); at != std::string::npos) {
            line.erase(at, 4);
            line.insert(at, fmt::format("{:08x} ", libdeflate_crc32(0, line.data(), line.size())));
        }
        journal.append(line).push_back('\n');
    }
    journal.pop_back();
    return journal;
}

}  // namespace

// The input holds two journals, with a form feed between them. They are read as those of loose
// files, and then as those of tar files.
void fuzz_journals(std::string_view bytes) {
    const std::size_t middle = std::min(bytes.find('\f'), bytes.size());
    write_scratch("journals/a.journal", with_checksums(bytes.substr(0, middle)));
    write_scratch("journals/b.journal",
                  with_checksums(bytes.substr(std::min(middle + 1, bytes.size()))));
    for (const std::uint64_t frames_per_tar : {0u, 4u}) {
        Layout layout;
        layout.frames = 24;
        layout.order = {.stride = 2, .assets = 3, .span = 12};
        layout.frames_per_tar = frames_per_tar;
        const JournalIndex index = index_journals(scratch_folder(), layout);
        read_records(index, index.entries, [&](auto entries, const auto& records) {
            for (std::size_t i = 0; i < entries.size(); ++i) {
                require(records[i].size() == entries[i].record_size, "a record is read whole");
                require(index.find(entries[i].id) == &entries[i], "a frame has one entry");
            }
        });
        require(index.schedule_indices(layout.order, true).size() == index.entries.size(),
                "each recorded frame has a schedule index");
        require(!is_manifest_current(scratch_folder(), layout, index), "no manifest is found");
    }
}

}  // namespace raymill::fuzz
