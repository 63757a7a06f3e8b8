#pragma once

#include "dataset/journal/journal.h"

namespace raymill {

struct Damage {
    std::string path;  // relative to the dataset
    std::string problem;
    std::vector<std::uint64_t> ids;
};

// Reads and checks every file of the frames that are done. If a tar is damaged, all of its frames
// count as damaged.
std::vector<Damage> find_damage(const std::filesystem::path& dataset, const Layout& layout,
                                const JournalIndex& index);

}  // namespace raymill
