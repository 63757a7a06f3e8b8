// Tests that FBX and DAE files keep the names and the hierarchy of their nodes, as glTF files do.
#include "support/gltf.h"

namespace raymill::test {
namespace {

// Returns the names from the root's child down to the node that places the first mesh.
std::string path_to_first_mesh(const Asset& asset) {
    std::string path;
    for (const AssetNode* node = &asset.nodes.at(asset.placements.at(0).node.value()); node->parent;
         node = &asset.nodes.at(node->parent.value_or(0)))
        path.insert(0, '/' + node->name);
    return path;
}

TEST_CASE("a DAE file's nodes keep their names") {
    const Scratch scratch;
    const auto file = scratch.write("a.dae", R"(<COLLADA version="1.4.1">
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array id="a" count="9">0 0 0 1 0 0 0 1 0</float_array>
<technique_common><accessor source="#a" count="3" stride="3"><param name="X" type="float"/>
<param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<triangles count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p></triangles>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="s"><node id="node1" name="left arm">
<node id="node2" name="hand"><instance_geometry url="#g"/></node>
</node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#s"/></scene></COLLADA>)");
    CHECK(path_to_first_mesh(load_asset(file)) == "/left arm/hand");
}

TEST_CASE("an FBX file's nodes keep their names") {
    const Scratch scratch;
    const auto file = scratch.write("a.fbx", R"(; FBX 7.4.0 project file
FBXHeaderExtension: {
FBXVersion: 7400
}
Objects: {
Geometry: 1, "Geometry::g", "Mesh" {
Vertices: *9 {
a: 0,0,0,1,0,0,0,1,0
}
PolygonVertexIndex: *3 {
a: 0,1,-3
}
}
Model: 2, "Model::left arm", "Null" {
}
Model: 3, "Model::hand", "Mesh" {
}
}
Connections: {
C: "OO",2,0
C: "OO",3,2
C: "OO",1,3
}
)");
    CHECK(path_to_first_mesh(load_asset(file)) == "/left arm/hand");
}

}  // namespace
}  // namespace raymill::test
