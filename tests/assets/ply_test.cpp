

#include <fmt/core.h>

#include "assets/asset.h"
#include "support/check.h"
#include "support/files.h"

namespace raymill::test {
namespace {

const std::string kAscii =
    "ply\nformat ascii 1.0\ncomment made for a test\nelement vertex 3\nproperty float x\n"
    "property float y\nproperty float z\nelement face 1\nproperty list uchar int vertex_indices\n"
    "end_header\n0 0 0\n1 0 0\n0 2.5 0\n3 0 1 2\n";

Asset load_ply(const std::string& bytes) {
    const Scratch scratch;
    return load_asset(scratch.write("a.PLY", bytes));
}

void check_triangle(const std::string& file) {
    const Mesh mesh = load_ply(file).meshes.at(0);
    CHECK(mesh.positions == std::vector<Double3>{{0, 0, 0}, {1, 0, 0}, {0, 2.5, 0}});
    CHECK(mesh.faces == std::vector<Face>{{0, 1, 2}});
}

// This file has faces first, then an element to skip, then vertices of mixed types in an odd order.
std::string binary_ply(bool big_endian) {
    const auto value = [&](auto number) {
        std::string bytes = bytes_of({number});
        if (big_endian) std::reverse(bytes.begin(), bytes.end());
        return bytes;
    };
    std::string file = fmt::format(
        "ply\nformat binary_{}_endian 1.0\nelement face 1\nproperty uchar flags\n"
        "property list uint16 uint32 vertex_index\nelement note 1\nproperty list uchar short "
        "words\n"
        "element vertex 3\nproperty double y\nproperty char z\nproperty float confidence\n"
        "property short x\nend_header\n",
        big_endian ? "big" : "little");
    file += "\n" + value(std::uint16_t{3}) + value(0u) + value(1u) + value(2u) + "\2abcd";
    for (const Double3 p : {Double3{0, 0, 0}, {1, 0, 0}, {0, 2.5, 0}}) {
        file += value(p.y) + value(char{0}) + value(0.5f) + value(static_cast<short>(p.x));
    }
    return file;
}

TEST_CASE("PLY files read the same however they are written") {
    check_triangle(kAscii);
    check_triangle(binary_ply(false));
    check_triangle(binary_ply(true));
    check_triangle("\xef\xbb\xbf" + kAscii);
    check_triangle(replaced(kAscii, "0 2.5 0\n3 0 1 2\n", " 0\t+25e-1  -0 \n\n3 0 1 2"));
    for (const char* ending : {"\r\n", "\r"}) {
        std::string file;
        for (const char c : kAscii) file += c == '\n' ? ending : std::string(1, c);
        check_triangle(file);
    }
}

TEST_CASE("PLY normals and strips are read") {
    const Mesh mesh =
        load_ply(
            "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty "
            "float z\n"
            "property float nx\nproperty float ny\nproperty float nz\nelement tristrips 1\n"
            "property list int int vertex_indices\nend_header\n0 0 0 0 0 1\n1 0 0 0 0 1\n0 1 0 0 1 "
            "0\n1 1 0 0 0 1\n"
            "8 0 1 2 3 -1 3 2 1\n")
            .meshes.at(0);
    CHECK(mesh.normals.at(2) == Double3{0, 1, 0});
    CHECK(mesh.faces == std::vector<Face>{{0, 1, 2}, {2, 1, 3}, {3, 2, 1}});
}

TEST_CASE("a concave polygon is covered exactly, from whichever corner it starts") {
    const std::vector<std::string> corners = {"0 0", "3 0", "3 3", "2 3",
                                              "2 1", "1 1", "1 3", "0 3"};
    for (std::size_t start = 0; start < corners.size(); ++start) {
        std::string file = replaced(kAscii.substr(0, kAscii.find("0 0 0")), "vertex 3", "vertex 8");
        for (std::size_t i = 0; i < 8; ++i) file += "7 " + corners[(start + i) % 8] + "\n";
        const Mesh mesh = load_ply(file + "8 0 1 2 3 4 5 6 7\n").meshes.at(0);
        double area = 0;
        for (const Face& f : mesh.faces) {
            const auto& p = mesh.positions;
            area += length(cross(p[f[1]] - p[f[0]], p[f[2]] - p[f[0]])) / 2;
        }
        CHECK(mesh.faces.size() == 6);
        CHECK(area == near(7, 1e-12));
    }
}

TEST_CASE("a bad PLY file is refused with its cause") {
    const auto with = [](const char* from, const char* to) {
        return refusal([&] { load_ply(replaced(kAscii, from, to)); });
    };
    CHECK(with("3 0 1 2", "3 0 1 3") == "face 0 uses vertex 3, but there are only 3");
    CHECK(with("3 0 1 2", "3 0 1 -1") == has("uses vertex -1"));
    CHECK(with("3 0 1 2", "-3 0 1 2") == has("a list of length -3"));
    CHECK(with("3 0 1 2", "4000000000 0 1 2") == has("truncated"));
    CHECK(with("3 0 1 2", "1 0 1 2") == has("a face line that does not match the header"));
    CHECK(with("2.5", "2,5") == has("\"2,5\" where a number should be"));
    CHECK(with("vertex 3", "vertex 4000000000000") == has("truncated"));
    CHECK(with("vertex 3", "vertex many") == has("no valid count"));
    CHECK(with("float z", "float w") == has("x, y and z"));
    CHECK(with("float z", "quad z") == has("unknown property type"));
    CHECK(with("face 1", "face 0") == has("not point clouds"));
    CHECK(with("ply", "obj") == has("not a PLY file"));
    const std::string binary = binary_ply(true);
    for (std::size_t size = 3; size < binary.size(); ++size) {
        CHECK(refusal([&] { load_ply(binary.substr(0, size)); }) != "accepted");
    }
}

}  // namespace
}  // namespace raymill::test
