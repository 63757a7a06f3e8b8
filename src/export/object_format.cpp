#include "export/object_format.h"

namespace raymill {

ObjectFormat::ObjectFormat(const ExportSource& source) : BatchedFormat(source) {
    source.require({.alpha = true});
    if (source.dataset.frames_per_clip() > 1)
        throw InputError(
            source.dataset.folder.string() + ": has clips, which the " + source.options.format +
            " format cannot express. Use --format nerf, which gives each frame its time");
    const Json& job = source.dataset.header["job"];
    if (job.contains(Json::json_pointer("/scene/environment/backdrop")) ||
        job.contains(Json::json_pointer("/parameters/environment.backdrop")))
        source.warn("these images have a backdrop, so their alpha does not mask the object");
    if (job.value(Json::json_pointer("/scene/environment/visible"), true))
        source.warn(
            "the readers of this format expect a transparent background; render with --set "
            "scene.environment.visible=false");
}

void ObjectFormat::require_square_view(const StoredFrame& frame) const {
    require_centred_pinhole(frame, R"(Render with a pinhole camera that has only "fov_x")");
    const RenderSettings& render = source_.dataset.render;
    if (render.width != render.height)
        refuse(frame, "an image that is not square",
               fmt::format("Render to another folder with --set render.height={}", render.width));
}

std::vector<ObjectMesh> ObjectFormat::subjects_of(const StoredFrame& frame) const {
    std::vector<ObjectMesh> meshes = meshes_of(source_.dataset, frame);
    std::erase_if(meshes,
                  [](const ObjectMesh& mesh) { return mesh.file.empty() || mesh.is_background; });
    return meshes;
}

void ObjectFormat::write_views(const std::vector<Views>& batch,
                               const std::vector<std::filesystem::path>& folders) const {
    std::vector<std::pair<const StoredFrame*, std::size_t>> images;
    for (std::size_t i = 0; i < batch.size(); ++i) {
        if (folders[i].empty()) continue;
        for (const StoredFrame& frame : batch[i]) images.emplace_back(&frame, i);
    }
    parallel_for(images.size(), [&](std::size_t i) {
        const auto [frame, variant] = images[i];
        source_.write_color(*frame, folders[variant] / (view_stem(*frame) + ".png"), Alpha::keep);
    });
}

}  // namespace raymill
