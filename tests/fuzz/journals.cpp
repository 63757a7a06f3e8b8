#include <fmt/core.h>
#include <libdeflate.h>

#include "base/text.h"
#include "dataset/journal/lost_journals.h"
#include "dataset/journal/mixed_inputs.h"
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

// The input holds two journals and a manifest, with a form feed after each journal. They are read
// as those of loose files, and then as those of tar files.
void fuzz_journals(std::string_view bytes) {
    std::vector<std::string_view> parts = split(bytes, '\f');
    parts.resize(3);
    std::filesystem::remove_all(scratch_folder() / kJournalFolder);
    write_scratch("journals/a.journal", with_checksums(parts[0]));
    write_scratch("journals/b.journal", with_checksums(parts[1]));
    write_scratch("manifest.jsonl", parts[2]);
    for (const std::uint64_t frames_per_tar : {0u, 4u}) {
        Layout layout;
        layout.frames = 24;
        layout.order = {.stride = 2, .assets = 3, .span = 12};
        layout.frames_per_tar = frames_per_tar;
        JournalIndex index = index_journals(scratch_folder(), layout);
        read_records(index, index.entries, [&](auto entries, const auto& records) {
            for (std::size_t i = 0; i < entries.size(); ++i) {
                require(records[i].size() == entries[i].record_size, "a record is read whole");
                require(index.find(entries[i].id) == &entries[i], "a frame has one entry");
            }
        });
        require(index.schedule_indices(layout.order, true).size() == index.entries.size(),
                "each recorded frame has a schedule index");
        for (const MixedInput& input : find_mixed_inputs(index))
            require(input.ids_by_checksum.size() > 1, "a mixed input has several versions");
        const std::size_t before = index.entries.size();
        const std::uint64_t restored = restore_lost_records(scratch_folder(), layout, index);
        require(frames_per_tar > 0 || index.entries.size() == before + restored,
                "each restored record is found");
    }
}

}  // namespace raymill::fuzz
