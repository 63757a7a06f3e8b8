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

    std::uint64_t frames_per_clip() const { return time && !time->only_step ? time->steps : 1; }

    // Returns a frame's position among those of its variant.
    std::uint64_t index_in_variant(const StoredFrame& frame) const {
        return frame.view * frames_per_clip() + frame.step % frames_per_clip();
    }

    // Visits the manifest's frames in the order of their ids.
    void for_each_frame(const std::function<void(StoredFrame)>& visit) const;

    // Throws an InputError if the file is missing or damaged.
    std::string read(const StoredFile& file) const;

    std::filesystem::path folder;
    Layout layout;
    Json header;
    RenderSettings render;
    std::optional<ClipSettings> time;
    CategoryNames categories;
};

}  // namespace raymill
