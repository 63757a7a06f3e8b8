#include "model/mesh_formats.h"

#include <sys/socket.h>
#include <unistd.h>

#include "assets/shapes.h"
#include "loader/load_archive.h"
#include "support/gltf.h"

namespace raymill::test {
namespace {

TEST_CASE("every extension in the table leads to its own format, in either letter case") {
    for (const MeshFormatInfo& info : kMeshFormats) {
        for (const std::string_view extension : info.extensions) {
            if (extension.empty()) continue;
            CHECK(mesh_format("a" + std::string(extension)) == info.format);
        }
    }
    CHECK(mesh_format("folder.obj/a.StL") == MeshFormat::stl);
    CHECK(mesh_extensions() == std::vector<std::string>{".gltf", ".glb", ".obj", ".ply", ".stl"});
}

TEST_CASE("a file with an unknown extension is refused, even if it holds a valid mesh") {
    const Scratch scratch;
    const char* stl = "solid\nvertex 0 0 0 vertex 1 0 0 vertex 0 1 0 endloop endsolid";
    for (const char* name : {"a.fbx", "a.stl.bak", "a"}) {
        CHECK(refusal([&] { load_asset(scratch.write(name, stl)); }) ==
              "is not a mesh file that raymill reads: .gltf, .glb, .obj, .ply or .stl");
    }
}

TEST_CASE("an asset has its format's up axis, unit and direction of v, even after a transfer") {
    const auto conventions = [](Asset asset) {
        std::array<int, 2> sockets{};
        REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets.data()) == 0);
        SocketArchive out(sockets[0], SocketArchive::Direction::out);
        SocketArchive in(sockets[1], SocketArchive::Direction::in);
        LoadedFile sent = prepare_asset(std::move(asset), {});
        LoadedFile received;
        pass(out, LoadRequest::Kind::mesh, sent);
        pass(in, LoadRequest::Kind::mesh, received);
        for (const int socket : sockets) close(socket);
        const auto& prepared = std::get<PreparedAsset>(received);
        CHECK_FALSE(prepared.parts.at(0).mesh->triangles.empty());
        return std::tuple(prepared.y_up, prepared.metres_per_unit, prepared.v_runs_up);
    };
    const Scratch scratch;
    const auto of_file = [&](const char* name, const char* text) {
        return conventions(load_asset(scratch.write(name, text)));
    };
    CHECK(conventions(Model().load()) == std::tuple(true, 1.0, false));
    CHECK(conventions(Asset::of(make_rectangle())) == std::tuple(false, 0.0, true));
    CHECK(of_file("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n") == std::tuple(true, 0.0, true));
    CHECK(of_file("a.stl", "solid\nvertex 0 0 0 vertex 1 0 0 vertex 0 1 0 endloop endsolid") ==
          std::tuple(false, 0.0, true));
    CHECK(of_file("a.ply",
                  "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
                  "property float z\nelement face 1\nproperty list uchar int vertex_indices\n"
                  "end_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n") == std::tuple(false, 0.0, true));
}

}  // namespace
}  // namespace raymill::test
