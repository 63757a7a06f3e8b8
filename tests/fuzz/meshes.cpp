// A mesh is prepared after it is read, since that is where a reader's wrong index would do harm.
#include "fuzz/targets.h"
#include "loader/prepared_asset.h"

namespace raymill::fuzz {
namespace {

using namespace std::string_view_literals;

// This is a TGA image of two texels, one opaque and one clear.
constexpr auto kImage = "\0\0\2\0\0\0\0\0\0\0\0\0\2\0\1\0\x20\x08\xff\x80\x80\xff\x10\x20\x30\0"sv;

constexpr const char* kLibrary = "newmtl a\nKd 1 0 0\nmap_Kd a.tga\nbump a.tga\nnewmtl b\nd 0.5\n";

constexpr const char* kUsesLibrary =
    "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nvt 0 0\nvt 1 0\nvt 0 1\n"
    "usemtl a\nf 1/1 2/2 3/3\nusemtl b\nf 1/1 2/2 4/3\n";

void load_and_prepare(const char* name, std::string_view bytes) {
    static const auto image = write_scratch("a.tga", kImage);
    Asset asset = load_asset(write_scratch(name, bytes), {.animations = true});
    for (const Mesh& mesh : asset.meshes) {
        for (const Face& face : mesh.faces)
            require(std::ranges::max(face) < mesh.positions.size(), "a face's vertices exist");
        for (const std::uint32_t material : mesh.materials)
            require(material < asset.materials.size(), "a face's material exists");
    }
    const PreparedAsset prepared = prepare_asset(std::move(asset), {.smooth = true});
    require(!prepared.parts.empty(), "an accepted mesh has triangles");
}

}  // namespace

void fuzz_gltf(std::string_view bytes) { load_and_prepare("a.gltf", bytes); }

void fuzz_obj(std::string_view bytes) {
    static const auto library = write_scratch("a.mtl", kLibrary);
    load_and_prepare("a.obj", bytes);
}

void fuzz_mtl(std::string_view bytes) {
    write_scratch("a.mtl", bytes);
    load_and_prepare("a.obj", kUsesLibrary);
}

void fuzz_ply(std::string_view bytes) { load_and_prepare("a.ply", bytes); }

void fuzz_stl(std::string_view bytes) { load_and_prepare("a.stl", bytes); }

void fuzz_off(std::string_view bytes) { load_and_prepare("a.off", bytes); }

}  // namespace raymill::fuzz
