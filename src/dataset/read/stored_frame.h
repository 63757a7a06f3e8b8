// Parses a line of the manifest into typed values.
#pragma once

#include <map>
#include <optional>

#include "base/json.h"
#include "dataset/write/record.h"

namespace raymill {

struct StoredFile {
    std::string path;                     // relative to the dataset, and within it
    std::optional<std::uint64_t> offset;  // set if `path` is a tar
    std::uint64_t bytes = 0;
    std::string checksum;
};

struct StoredPart {
    std::uint32_t id = 0;
    std::string name;
    std::optional<std::string> category;
    std::uint64_t pixels = 0;
    std::array<std::uint32_t, 4> box{};
};

struct StoredObject {
    std::uint32_t id = 0;
    std::string name;
    std::optional<std::string> category;
    Affine to_world;
    std::uint64_t pixels = 0;
    std::array<std::uint32_t, 4> box{};  // x, y, width and height; valid if pixels > 0

    // These are of the object alone, on a canvas of 3 x 3 images. They are 0 without amodal masks.
    std::uint64_t amodal_pixels = 0;
    std::array<std::int32_t, 4> amodal_box{};

    std::vector<StoredPart> parts;  // the visible ones, if the dataset has the part pass

    double visible_fraction() const {
        return amodal_pixels == 0
                   ? 0
                   : static_cast<double>(pixels) / static_cast<double>(amodal_pixels);
    }
};

// NOLINTNEXTLINE(bugprone-exception-escape): a Json's destructor allocates
struct StoredFrame {
    std::uint64_t id = 0, variant = 0, view = 0;
    std::uint64_t step = 0;
    std::string split;
    std::optional<std::string> error;  // A failed frame has an error, and only the members above.
    Json parameters;
    Lens lens;
    Affine world_to_camera;  // OpenCV's axes
    Matrix4 camera_to_world_opengl{};
    std::vector<StoredObject> objects;
    bool has_boxes = true;                      // Release 0.1.0 recorded no boxes.
    std::map<std::string, StoredFile> files;    // by "color.exr" and so on
    std::map<std::string, std::string> inputs;  // the checksums, by the files' names
    std::vector<std::string> warnings;
    WorkerRecord worker;
};

// Throws an InputError that gives only the cause, without the file or the line.
StoredFrame parse_frame(std::string_view record);

}  // namespace raymill
