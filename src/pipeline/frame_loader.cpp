#include "pipeline/frame_loader.h"

#include "base/error.h"
#include "base/file.h"

namespace raymill {

FrameTask FrameLoader::load(std::uint64_t id) {
    FrameDescription frame = planner_.go_to(id);
    if (planner_.has_new_scene()) load_scene();
    std::string error = scene_error_;
    try {
        frame.camera =
            planner_.camera([this](Double3 center, const std::vector<std::string>& objects) {
                return radius_about(center, objects);
            });
    } catch (const InputError& failure) {
        if (error.empty()) error = failure.what();
    }
    return {std::move(frame), scene_, std::move(error), planner_.has_new_scene()};
}

void FrameLoader::load_scene() {
    scene_ = std::make_shared<LoadedScene>();
    scene_error_.clear();
    last_fit_.reset();
    SceneRecord& record = scene_->record;
    try {
        const SceneDescription description = planner_.scene();
        for (const ObjectDescription& object : description.objects)
            record.objects.push_back({object.id, object.name, object.category, {}});
        if (purpose_ == Purpose::plan) return;
        scene_->flat = flatten(description);
    } catch (const InputError& error) {
        scene_error_ = error.what();
        return;
    }
    const FlatScene& flat = *scene_->flat;
    for (std::size_t i = 0; i < record.objects.size(); ++i)
        record.objects[i].to_world = flat.object_to_world[i];
    for (const auto& [file, hash, is_bare] : flat.inputs) {
        if (file.use != InputFile::Use::fixed)
            record.listed.push_back(
                {file.name, hash_bytes(file.name, hash_bytes(file.key, is_bare ? 1 : 0)), hash});
        // Files of two lists may have one name.
        if (record.inputs.try_emplace(file.name, hash).first->second != hash)
            record.inputs[file.name + " (" + file.key + ")"] = hash;
    }
    record.warnings = flat.warnings;
}

std::shared_ptr<const FlatScene> FrameLoader::flatten(const SceneDescription& description) {
    std::shared_ptr<const FlatScene> flat;
    std::string error;
    try {
        flat = std::make_shared<FlatScene>(flatten_scene(description, cache_));
    } catch (const InputError& failure) {
        error = failure.what();
    } catch (const std::bad_alloc&) {
        error = "the scene does not fit in memory";
    }
    cache_.trim();
    if (!flat) throw InputError(error);
    return flat;
}

double FrameLoader::radius_about(Double3 center, const std::vector<std::string>& objects) {
    if (!scene_error_.empty()) return 1;
    if (!scene_->flat) {
        SceneDescription description = planner_.scene();
        description.environment = {};
        scene_->flat = flatten(description);
    }
    if (!last_fit_ || last_fit_->center != center || last_fit_->objects != objects)
        last_fit_ = {center, objects, subject_radius(*scene_->flat, center, objects)};
    return last_fit_->radius;
}

}  // namespace raymill
