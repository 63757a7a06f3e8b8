#include "support/gltf.h"

#include "image/png.h"
#include "support/process.h"

namespace raymill::test {

std::string make_glb(std::string json, std::string binary) {
    json.resize((json.size() + 3) / 4 * 4, ' ');
    binary.resize((binary.size() + 3) / 4 * 4);
    const auto size = [](const std::string& bytes, std::size_t more = 0) {
        return bytes_of({static_cast<std::uint32_t>(bytes.size() + more)});
    };
    const std::string chunks =
        size(json) + "JSON" + json + size(binary) + std::string("BIN\0", 4) + binary;
    return "glTF" + bytes_of({2u}) + size(chunks, 12) + chunks;
}

std::string make_png(std::uint32_t width, const std::vector<Rgba>& texels) {
    PassImage image(width, static_cast<std::uint32_t>(texels.size()) / width, 4, SampleType::byte);
    std::memcpy(image.bytes.data(), texels.data(), image.bytes.size());
    return encode_png(image);
}

Model::Model()
    : json(
          R"({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}], "buffers": [{}],
               "meshes": [{"primitives": [{"mode": 5, "material": 0}]}],
               "materials": [{"extensions": {"KHR_materials_unlit": {}}}]})"_j) {
    primitive()["attributes"]["POSITION"] =
        add_floats({-1, -1, 0, 1, -1, 0, -1, 1, 0, 1, 1, 0}, "VEC3");
    primitive()["attributes"]["NORMAL"] = add_floats({0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1}, "VEC3");
    primitive()["attributes"]["TEXCOORD_0"] = add_floats({0, 1, 1, 1, 0, 0, 1, 0}, "VEC2");
}

int Model::add_view(const std::string& bytes) {
    json["bufferViews"].push_back(
        {{"buffer", 0}, {"byteOffset", binary_.size()}, {"byteLength", bytes.size()}});
    binary_ += bytes;
    return static_cast<int>(json["bufferViews"].size()) - 1;
}

int Model::add_floats(const std::vector<float>& values, const char* type) {
    const std::map<std::string, std::size_t> columns = {
        {"SCALAR", 1}, {"VEC2", 2}, {"VEC3", 3}, {"VEC4", 4}, {"MAT4", 16}};
    const int view = add_view({reinterpret_cast<const char*>(values.data()), 4 * values.size()});
    json["accessors"].push_back({{"bufferView", view},
                                 {"componentType", 5126},
                                 {"type", type},
                                 {"count", values.size() / columns.at(type)}});
    return static_cast<int>(json["accessors"].size()) - 1;
}

int Model::add_texture(const std::string& image_file) {
    const int view = add_view(image_file);
    const auto index = static_cast<int>(json["images"].size());
    json["images"].push_back({{"bufferView", view}});
    json["samplers"].push_back({{"magFilter", 9728}});
    json["textures"].push_back({{"source", index}, {"sampler", index}});
    return index;
}

void Model::make_matt() {
    material() =
        R"({"pbrMetallicRoughness": {"metallicFactor": 0}, "extensions": {"KHR_materials_specular": {"specularFactor": 0}}})"_j;
}

Asset Model::load(const LoadOptions& options) const {
    const Scratch scratch;
    return load_asset(scratch.write("model.glb", glb()), options);
}

FloatImage Model::render(Backend backend, const std::vector<std::string>& overrides) const {
    const Scratch scratch;
    const std::string file = scratch.write("model.glb", glb());
    return test::render(backend,
                        R"({"objects": {"model": {"up": "z"}}, "environment": {"visible": false},
                                     "camera": {"model": "orthographic", "position": [0, 0, 5]}})",
                        Words{"scene.objects.model.file=" + file} + overrides);
}

}  // namespace raymill::test
