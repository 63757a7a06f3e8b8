#include "assets/asset.h"

#include <fmt/core.h>

#include "assets/file_set.h"
#include "assets/gltf/gltf.h"
#include "assets/ply.h"
#include "base/error.h"
#include "base/file.h"

namespace raymill {

Asset Asset::of(Mesh mesh) {
    Asset asset;
    asset.meshes.push_back(std::move(mesh));
    asset.placements.emplace_back();
    return asset;
}

void check_count(std::uint64_t count, std::uint64_t limit, const char* things) {
    if (count > limit) {
        throw InputError(fmt::format("has {} {}; the limit is {}", count, things, limit));
    }
}

Asset load_asset(const std::filesystem::path& path) {
    const std::string extension = lowercase_extension(path);
    const bool gltf = extension == ".gltf" || extension == ".glb";
    if (!gltf && extension != ".ply") {
        throw InputError("is not a mesh file that raymill reads: .gltf, .glb or .ply");
    }
    FileSet files(path);
    const std::string bytes = files.read_main();
    Asset asset = gltf ? load_gltf(bytes, files) : load_ply(bytes);
    asset.hash = files.hash();
    return asset;
}

}  // namespace raymill
