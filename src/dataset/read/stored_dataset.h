// A dataset as its readers see it. Nothing here writes to it.
#pragma once

#include "dataset/layout.h"
#include "dataset/read/stored_frame.h"

namespace raymill {

struct StoredDataset {
    // Throws an InputError if the folder holds none.
    explicit StoredDataset(std::filesystem::path path);

    // Throws an InputError unless the manifest is there, and says all that the journals do.
    void require_current_manifest() const;

    // The manifest's frames, in the order of their ids.
    void for_each_frame(const std::function<void(StoredFrame)>& visit) const;

    // Throws an InputError if the file is missing or damaged.
    std::string read(const StoredFile& file) const;

    std::filesystem::path folder;
    Layout layout;
    Json header;
    RenderSettings render;
    std::vector<std::string> categories;  // the one with id 1 first
};

}  // namespace raymill
