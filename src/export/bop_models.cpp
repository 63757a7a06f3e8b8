#include "export/bop_models.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/parallel.h"
#include "export/diameter.h"
#include "export/flat_mesh.h"
#include "loader/overridden_asset.h"

namespace raymill {
namespace {

// A model may be this share of its size off, which is 0.01 px on an object of 1,000 px.
constexpr double kSizeTolerance = 1e-5;

// Returns the rotation that is left when the transform's scaling is taken out.
Affine rotation_within(const Affine& transform) {
    const Double3 x = normalize(transform.x);
    const Double3 z = normalize(cross(x, transform.y));
    return {x, cross(z, x), z, {}};
}

bool is_rigid(const Affine& transform) {
    const Affine rotation = rotation_within(transform);
    return std::max({length(transform.x - rotation.x), length(transform.y - rotation.y),
                     length(transform.z - rotation.z)}) < kSizeTolerance;
}

// A checksum covers a file's materials only if they were loaded.
bool is_same_mesh(const ObjectMesh& a, const ObjectMesh& b) {
    if (a.file.empty() || b.file.empty()) return a.name() == b.name();
    if (a.needs != b.needs) return false;
    return a.checksum == b.checksum || (a.is_bare != b.is_bare && a.file == b.file);
}

Affine in_millimetres(const Affine& transform) {
    return scaling({kMillimetresPerUnit, kMillimetresPerUnit, kMillimetresPerUnit}) * transform;
}

}  // namespace

void BopModels::add(const StoredFrame& frame) {
    for (ObjectMesh& mesh : meshes_of(source_.dataset, frame)) {
        const StoredObject& object = *std::exchange(mesh.object, nullptr);
        if (!object.category) continue;
        const Model& model = models_
                                 .try_emplace(source_.category_id(object.category.value()),
                                              Model{mesh, object.name, frame.id, object.to_world})
                                 .first->second;
        const auto refuse = [&](const std::string& fault, const char* remedy) {
            throw InputError(fmt::format(
                "{}: in the bop format a category is one mesh at one size, but {} {}. {}, and "
                "render to another folder",
                source_.dataset.folder.string(), brief(*object.category), fault, remedy));
        };
        if (!is_same_mesh(mesh, model.mesh))
            refuse(fmt::format("is {} in frame {} and {} in frame {}", model.mesh.name(),
                               model.frame, mesh.name(), frame.id),
                   "Give each mesh a category of its own");
        if (!is_rigid(object.to_world * model.file_to_world.inverse()))
            refuse(fmt::format("has one size as {} in frame {}, and another as {} in frame {}",
                               brief(model.object), model.frame, brief(object.name), frame.id),
                   R"(Give each mesh one "scale" in place of a random one)");
    }
}

Json BopModels::write_model(Model& model, const std::filesystem::path& path) const {
    const FoundMesh found = files_.load(model.mesh);
    FlatMesh mesh = flatten(found.asset, model.mesh);
    const Affine upright = file_to_object({.y_up = model.mesh.y_up}, found.asset, {});
    const Affine to_world = in_millimetres(model.file_to_world);
    Affine file_to_model = rotation_within(to_world * upright.inverse()).inverse() * to_world;
    file_to_model.position = {};
    mesh.transform(file_to_model);
    const Affine centring = translation(-mesh.bounds().center());
    mesh.transform(centring);
    model.model_to_file = (centring * file_to_model).inverse();
    write_export_file(path, encode_ply(mesh, PlyEncoding::ascii));

    const Box box = mesh.bounds();
    return {{"diameter", diameter_of(std::move(mesh.positions))},
            {"min_x", box.low.x},
            {"min_y", box.low.y},
            {"min_z", box.low.z},
            {"size_x", box.size().x},
            {"size_y", box.size().y},
            {"size_z", box.size().z},
            {"file", model.mesh.name()},
            {"file_to_model", (centring * file_to_model).rows()}};
}

void BopModels::write(const std::filesystem::path& folder) {
    std::vector<std::uint32_t> ids;
    ids.reserve(models_.size());
    for (const auto& model : models_) ids.push_back(model.first);
    std::vector<Json> infos(ids.size());
    parallel_for(ids.size(), [&](std::size_t i) {
        infos[i] = write_model(models_.at(ids[i]), folder / fmt::format("obj_{:06}.ply", ids[i]));
    });
    std::string text = "{";
    for (std::size_t i = 0; i < ids.size(); ++i)
        text += fmt::format("{}\n\"{}\": {}", i > 0 ? "," : "", ids[i], infos[i].dump());
    write_export_file(folder / "models_info.json", text + "\n}\n");
}

Affine BopModels::model_to_world(const StoredObject& object) const {
    const Affine transform = in_millimetres(object.to_world) *
                             models_.at(source_.category_id(object.category.value())).model_to_file;
    return translation(transform.position) * rotation_within(transform);
}

}  // namespace raymill
