// Loads an input file into the form that the renderer needs.
#pragma once

#include <variant>

#include "loader/environment_map.h"
#include "loader/prepared_asset.h"

namespace raymill {

struct LoadedTexture {
    ByteImage image;
    std::uint64_t hash = 0;
    bool has_transparency = false;
    bool is_float = false;  // the file holds linear floats, which the image encodes as sRGB
};

struct LoadRequest {
    enum class Kind { mesh, texture, map };

    Kind kind = Kind::mesh;
    std::filesystem::path path;
    LoadOptions options;
    PrepareOptions needs;

    bool operator==(const LoadRequest&) const = default;
};

using LoadedFile = std::variant<PreparedAsset, LoadedTexture, EnvironmentMap>;

// Loads the file in this process. Throws an InputError with the cause.
LoadedFile load_file(const LoadRequest& request);

}  // namespace raymill
