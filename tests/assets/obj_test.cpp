#include "support/gltf.h"

namespace raymill::test {
namespace {

const std::string kSquare =
    "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0.25 0.75\nvn 0 0 1\nf 1/1/1 2/1/1 3/1/1 4/1/1\n";

Asset load_text(const char* name, const std::string& text) {
    const Scratch scratch;
    return load_asset(scratch.write(name, text));
}

// Loads a square with one material, from a folder that also holds the given files.
Asset load_with_library(const std::string& library,
                        const std::map<std::string, std::string>& files = {},
                        bool wide_root = false) {
    const Scratch scratch;
    scratch.write("in/My Library.MTL", "newmtl my paint\n" + library);
    for (const auto& file : files) scratch.write(file.first, file.second);
    return load_asset(
        scratch.write("in/a.obj", "mtllib my library.mtl\nusemtl my paint\n" + kSquare),
        {.root = wide_root ? scratch / "" : ""});
}

MaterialSpec material_from(const std::string& library,
                           const std::map<std::string, std::string>& files = {}) {
    return load_with_library(library, files).materials.at(0);
}

TEST_CASE("OBJ files read the same however they are written") {
    std::string crlf;
    std::string utf16 = "\xfe\xff";
    for (const char c : kSquare) {
        crlf += c == '\n' ? "\r\n" : std::string(1, c);
        utf16 += std::string{0, c};
    }
    for (const std::string& text :
         {kSquare, crlf, utf16, "\xef\xbb\xbf" + kSquare,
          replaced(kSquare, "v 1 0 0", "\tv\t+1.0e0  0 \\\r\n 0 1 # note"),
          replaced(kSquare, "f 1/1/1 2/1/1 3/1/1 4/1/1\n",
                   "o x\ng y\ns 1\nf -4/-1/-1 -3/-1/-1 \\\n-2/-1/-1 -1/-1/-1")}) {
        const Mesh mesh = load_text("a.OBJ", text).meshes.at(0);
        CHECK(mesh.positions == std::vector<Double3>{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}});
        CHECK(mesh.faces == std::vector<Face>{{0, 1, 2}, {0, 2, 3}});
        CHECK(mesh.uvs.at(2)[1] == 0.25f);
        CHECK(mesh.normals.at(3) == Double3{0, 0, 1});
    }
}

TEST_CASE("a bad OBJ file is refused with its line") {
    const auto with = [](const char* from, const char* to) {
        return refusal([&] { load_text("a.obj", replaced(kSquare, from, to)); });
    };
    CHECK(with("4/1/1", "5/1/1") == "line 7: the face uses vertex 5, but there are only 4");
    CHECK(with("4/1/1", "4/2/1") == has("texture coordinate 2"));
    CHECK(with("4/1/1", "-5") == has("line 7: the index -5 reaches back"));
    CHECK(with("4/1/1", "0") == has("count from 1"));
    CHECK(with("v 1 1 0", "v 1 1") == has("line 3: needs 3 numbers"));
    CHECK(with("v 1 1 0", "v 1,5 1 0") == has("\"1,5\" where a number should be"));
    CHECK(with(" 3/1/1 4/1/1\n", "") == has("truncated within a face"));
    CHECK(with("v 1 1 0", "v -1.#IND nan 0") == "accepted");
    CHECK(load_text("a.obj", kSquare + "l 1 2\n").warnings.at(0) == has("skipped 1 statement"));
}

TEST_CASE("vertex colours are sRGB, from 0 to 1 or to 255, in OBJ and PLY") {
    const std::string ply =
        "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty "
        "float z\n";
    const std::string colors = "property uchar red\nproperty uchar green\nproperty uchar blue\n";
    const std::string faces = "element face 1\nproperty list uchar int vertex_indices\n";
    const std::string by_vertex = ply + colors + faces;
    const std::string by_face = ply + faces + colors;
    for (const Asset& asset :
         {load_text("a.obj", "v 0 0 0 1 0.50196 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"),
          load_text("a.obj", "v 0 0 0 255 128 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"),
          load_text("a.ply",
                    by_vertex + "end_header\n0 0 0 255 128 0\n1 0 0 0 0 0\n0 1 0 0 0 0\n3 0 1 2\n"),
          load_text("a.ply", by_face + "end_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2 255 128 0\n")}) {
        const Mesh& mesh = asset.meshes.at(0);
        const Float4 color = mesh.colors.at(mesh.faces.at(0)[0]);
        CHECK(Double3{color[0], color[1], color[2]} == near({1, 0.21586, 0}, 1e-4));
        CHECK(asset.materials.at(0).vertex_colors);
        CHECK(asset.materials.at(0)[Property::base_color].factor == grey(1));
    }
}

TEST_CASE("a PLY file takes MeshLab's texture and per-corner UVs") {
    const Scratch scratch;
    scratch.write("skin tone.png", make_png(1, {{1, 2, 3, 255}}));
    const Asset asset =
        load_asset(scratch.write("a.ply",
                                 "ply\nformat ascii 1.0\ncomment TextureFile skin "
                                 "tone.png\nelement vertex 3\nproperty float x\nproperty float y\n"
                                 "property float z\nelement face 1\nproperty list uchar int "
                                 "vertex_indices\nproperty list uchar float texcoord\n"
                                 "end_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2 6 0 0 0.5 0.25 0 1\n"));
    CHECK(asset.images.at(asset.materials.at(0)[Property::base_color].texture.value().image)
              ->values[2] == 3);
    CHECK(asset.meshes.at(0).uvs.at(asset.meshes[0].faces.at(0)[1]) ==
          Float4{0.5f, 0.75f, 0.5f, 0.75f});
}

TEST_CASE("MTL numbers become the material that their exporter meant") {
    const MaterialSpec blender = material_from(
        "Ns 250\nKd 0.1 0.2 0.3\nKs 0.5 0.5 0.5\nKe 1 2 3\nNi 1.45\nd 0.75\nillum 2\n");
    CHECK(blender.name == "my paint");
    CHECK(blender[Property::base_color].factor == Double3{0.1, 0.2, 0.3});
    CHECK(blender[Property::emission].factor == Double3{1, 2, 3});
    CHECK(blender[Property::roughness].factor.x == 0.5);
    CHECK(blender[Property::specular].factor.x == 1);
    CHECK(blender[Property::opacity].factor.x == 0.75);
    CHECK(blender.ior == 1.45);
    CHECK(material_from("Ks 1 1 1\nillum 1\n")[Property::specular].factor.x == 0);
    for (const char* line :
         {"Kd 1 0,2 0,4", "Kd 1.0, 0.2, 0.4", "Kd xyz 1 0.2 0.4", "Kd 255 51 102 # pink"}) {
        CHECK(material_from(line)[Property::base_color].factor == near({1, 0.2, 0.4}));
    }
    CHECK(material_from("d -halo 0.5")[Property::opacity].factor.x == 0.5);
    CHECK(load_with_library("Kd spectral x.rfl").warnings.at(0) == has("spectral x.rfl"));
    CHECK(material_from("Tr 1.0\n")[Property::opacity].factor.x == 1);
    CHECK(material_from("Tr 0.25\n")[Property::opacity].factor.x == 0.75);
    CHECK(material_from("d 0\nillum 7\n")[Property::transmission].factor.x == 1);
    CHECK(material_from("Pr 0.2\nPm 1\nNs 0\n")[Property::roughness].factor.x == 0.2);
}

TEST_CASE(
    "MTL textures take options, and are found through spaces, backslashes and the wrong case") {
    const std::string png = make_png(1, {{9, 9, 9, 255}});
    const MaterialSpec material =
        material_from("Kd 0 0 0\nmap_Kd -s 2 4 1 -o 0.5 0.25 -clamp on MAPS\\old wood.PNG\n",
                      {{"in/maps/Old Wood.png", png}});
    const TextureUse use = material[Property::base_color].texture.value();
    CHECK(use.scale == std::array{2.0, 4.0});
    CHECK(use.offset == std::array{0.5, -3.25});  // OBJ's v = 0 is our 1, and must land on 1 - 0.25
    CHECK(use.wrap_u == Wrap::clamp);
    CHECK(material[Property::base_color].factor == grey(1));
    CHECK(
        load_with_library("map_Kd \xe9.png # in Latin-1\n", {{"in/é.png", png}}).warnings.empty());
    CHECK(load_with_library("map_Kd C:\\Users\\me\\wood.png\n", {{"in/wood.png", png}})
              .warnings.empty());
}

TEST_CASE("an MTL bump map may hold normals or heights, and a colour map a cut-out") {
    const auto normal_texel = [](const std::vector<Rgba>& texels) {
        const Asset asset =
            load_with_library("map_Bump -bm 0.5 b.png\n", {{"in/b.png", make_png(400, texels)}});
        CHECK(asset.materials.at(0)[Property::normal].factor.x == 0.5);
        return asset.images.at(asset.materials[0][Property::normal].texture.value().image)
            ->at(9, 0)[0];
    };
    CHECK(normal_texel(std::vector<Rgba>(400, {140, 128, 250, 255})) == 140);
    std::vector<Rgba> ramp(400);
    for (std::size_t x = 0; x < 20; ++x) ramp[x].fill(static_cast<std::uint8_t>(10 * x));
    CHECK(normal_texel(ramp) == 108);  // a slope of 4 * 10 / 255 leans the normal to the left

    const auto cuts = [](std::uint8_t alpha) {
        return material_from("map_Kd a.png\n",
                             {{"in/a.png",
                               make_png(2, {{9, 9, 9, 255}, {9, 9, 9, alpha}})}})[Property::opacity]
            .texture.has_value();
    };
    CHECK(cuts(0));
    CHECK_FALSE(cuts(128));
}

TEST_CASE("a reference stays within the asset's folder, unless a root allows more") {
    const std::map<std::string, std::string> above = {{"images/a.png", make_png(1, {{}})}};
    CHECK(load_with_library("map_Kd ../images/a.png\n", above).warnings.at(0) ==
          has("texture ../images/a.png lies outside"));
    CHECK(load_with_library("map_Kd ../images/a.png\n", above, true).warnings.empty());

    const Scratch scratch;
    const auto file = scratch.write("in/a.obj", "mtllib link.mtl\n" + kSquare);
    std::filesystem::create_symlink(scratch.write("elsewhere.mtl", "newmtl x\n"),
                                    scratch / "in/link.mtl");
    CHECK(load_asset(file).warnings.at(0) == has("material library link.mtl lies outside"));
    CHECK(refusal([&] { load_asset(file, {.strict = true}); }) == has("link.mtl"));
}

TEST_CASE("STL files read in ASCII and in binary, even binary that starts with \"solid\"") {
    const std::string ascii =
        "SOLID my vertex\r\n facet normal 0 0 0\r\n  outer loop\r\n\tvertex 0 0 0\r\n vertex 2 0 "
        "0\r\n VERTEX 0 3e0 0\r\n"
        " endloop\r\n endfacet\r\nendsolid\r\n";
    std::string little = "solid" + std::string(75, ' ') + bytes_of({1u}) +
                         bytes_of<float>({0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 3, 0}) + "ab";
    std::string big = little;
    for (std::ptrdiff_t i = 80; i < 132; i += 4) std::reverse(big.begin() + i, big.begin() + i + 4);
    for (const std::string& bytes : {ascii, little, big}) {
        const Mesh mesh = load_text("a.STL", bytes).meshes.at(0);
        CHECK(mesh.positions == std::vector<Double3>{{0, 0, 0}, {2, 0, 0}, {0, 3, 0}});
        CHECK(mesh.faces == std::vector<Face>{{0, 1, 2}});
    }
    CHECK(refusal([&] { load_text("a.stl", ascii.substr(0, 80)); }) == has("truncated"));
    CHECK(refusal([&] { load_text("a.stl", little.substr(0, 120)); }) ==
          has("it has 0 of the 1 triangles"));
    CHECK(refusal([&] { load_text("a.stl", little.replace(80, 4, "\xff\xff\xff\x7f")); }) ==
          has("truncated"));
    CHECK(refusal([&] { load_text("a.stl", ""); }) == "is empty");
}

TEST_CASE("an opacity map uses alpha if any texel is less than opaque, and otherwise red") {
    const Scratch scratch;
    scratch.write("a.mtl", "newmtl m\nmap_d mask.png\n");
    const auto channel_with = [&](std::uint8_t last_alpha) {
        scratch.write("mask.png", make_png(1, {{9, 9, 9, 255}, {9, 9, 9, last_alpha}}));
        const Asset asset = load_asset(
            scratch.write("a.obj", "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"));
        return asset.materials.at(0)[Property::opacity].texture.value().channel;
    };
    CHECK(channel_with(255) == 0);
    CHECK(channel_with(254) == 3);
}

}  // namespace
}  // namespace raymill::test
