// A read-only view of a dataset on disk.
#pragma once

#include "dataset/layout.h"
#include "dataset/read/stored_frame.h"

namespace raymill {

struct StoredDataset {
    // Throws an InputError if the folder holds no dataset.
    explicit StoredDataset(std::filesystem::path path);

    // Throws an InputError unless the manifest exists and has every record of the journals.
    void require_current_manifest() const;

    // Counts the variants of the whole job, rendered or not.
    std::uint64_t variant_count() const;

    // Visits the manifest's frames in the order of their ids.
    void for_each_frame(const std::function<void(StoredFrame)>& visit) const;

    // Throws an InputError if the file is missing or damaged.
    std::string read(const StoredFile& file) const;

    std::filesystem::path folder;
    Layout layout;
    Json header;
    RenderSettings render;
    CategoryNames categories;
};

}  // namespace raymill
