#pragma once

#include "dataset/journal/journal.h"

namespace raymill {

struct Damage {
    std::string path;  // relative to the dataset
    std::string problem;
    std::vector<std::uint64_t> ids;
};

// Reads every file of the frames that are done. A damaged tar takes all of its frames with it.
std::vector<Damage> find_damage(const std::filesystem::path& dataset, const Layout& layout,
                                const JournalIndex& index);

}  // namespace raymill
