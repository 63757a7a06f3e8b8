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
    CHECK(mesh_extensions() == std::vector<std::string>{".gltf", ".glb", ".obj", ".ply", ".stl",
                                                        ".fbx", ".dae", ".off"});
}

TEST_CASE("a file with an unknown extension is refused, even if it holds a valid mesh") {
    const Scratch scratch;
    const char* stl = "solid\nvertex 0 0 0 vertex 1 0 0 vertex 0 1 0 endloop endsolid";
    for (const char* name : {"a.3ds", "a.stl.bak", "a"}) {
        CHECK(refusal([&] { load_asset(scratch.write(name, stl)); }) ==
              "is not a mesh file that raymill reads: .gltf, .glb, .obj, .ply, .stl, .fbx, .dae or "
              ".off");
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

TEST_CASE("an FBX or DAE mesh is placed by a node of the name that the file gives") {
    const Scratch scratch;
    const auto node_name = [&](const char* name, const char* text) {
        const Asset asset = load_asset(scratch.write(name, text));
        return asset.nodes.at(asset.placements.at(0).node.value()).name;
    };
    CHECK(node_name("a.fbx", R"(FBXHeaderExtension: { FBXVersion: 7400 }
        Objects: {
            Geometry: 1, "Geometry::g", "Mesh" {
                Vertices: *9 { a: 0,0,0,1,0,0,0,1,0 }
                PolygonVertexIndex: *3 { a: 0,1,-3 }
            }
            Model: 2, "Model::left door", "Mesh" {
                Properties70: { P: "RotationPivot", "Vector3D", "", "",1,0,0 }
            }
        }
        Connections: {
            C: "OO",2,0
            C: "OO",1,2
        }
        )") == "left door");
    CHECK(node_name("a.dae", R"(<COLLADA version="1.4.1"><library_geometries><geometry id="g"><mesh>
        <source id="p"><float_array id="f" count="9">0 0 0 1 0 0 0 1 0</float_array>
            <technique_common><accessor source="#f" count="3" stride="3">
                <param name="X"/><param name="Y"/><param name="Z"/>
            </accessor></technique_common></source>
        <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
        <triangles count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p>
        </triangles></mesh></geometry></library_geometries>
        <library_visual_scenes><visual_scene id="s">
            <node id="ID7" name="left door"><instance_geometry url="#g"/></node>
        </visual_scene></library_visual_scenes>
        <scene><instance_visual_scene url="#s"/></scene></COLLADA>)") == "left door");
}

}  // namespace
}  // namespace raymill::test
