// What is loaded, built and uploaded again from one frame to the next.
#include "pipeline/frame_loader.h"

#include "dataset/layout.h"
#include "support/gltf.h"
#include "support/process.h"

namespace raymill::test {
namespace {

struct Shelves {
    Scratch scratch;

    Shelves() {
        Model model;
        model.make_matt();
        model.base()["baseColorTexture"]["index"] =
            model.add_texture(make_png(1, {{9, 9, 9, 255}}));
        for (const std::string name : {"a", "b", "c", "d"}) {
            scratch.write(name + ".glb", model.glb());
            scratch.write(name + ".exr",
                          make_exr(4, 2, [](uint32_t, uint32_t) { return grey(1); }));
        }
        scratch.write("floor.png", make_png(1, {{99, 99, 99, 255}}));
    }

    Job job(const std::string& parameters, const Words& more = {}) const {
        return load_job(scratch.write("job.json", R"({
            "scene": {"materials": {"m": {"base_color": {"texture": "floor.png"}}},
                      "objects": {"floor": {"shape": "rectangle", "material": "m"}, "model": {"file": "a.glb"}},
                      "lights": {"key": {"type": "point", "position": [0, 0, 3]}}, "environment": {"file": "a.exr"}},
            "draws": 3, "views": {"sampler": "random", "count": 2, "distance": "fit"}, "parameters": {)" +
                                                      parameters + "}}"),
                        more);
    }
};

struct Effort {
    std::uint64_t loads, uploads, scenes;
};

Effort effort_of(const Job& job, Device& device, std::size_t spare_bytes = 1 << 30) {
    AssetCache cache({}, load_file, spare_bytes);
    FrameLoader loader(job, cache, FrameLoader::Purpose::render);
    const FrameOrder order = Layout::of(job).order;
    std::uint64_t scenes = 0;
    for (std::uint64_t schedule_index = 0; schedule_index < job.frame_count(); ++schedule_index) {
        const FrameTask task = loader.load(order.id_at(schedule_index));
        REQUIRE(task.error == "");
        if (!task.is_new_scene) continue;
        device.load(task.scene->flat);
        ++scenes;
    }
    return {cache.loads(), device.uploads(), scenes};
}

TEST_ON_EACH_BACKEND(
    "a new camera, light, material or transform builds no BVH and uploads no texture") {
    const Shelves shelves;
    const Effort still = effort_of(shelves.job(""), *open_device(backend));
    const Effort moving = effort_of(shelves.job(R"(
        "objects.model.rotation": {"random_rotation": true, "per": ["view", "draw"]},
        "objects.floor.scale": {"uniform": [1, 9]}, "objects.*.enabled": {"choice": [true, false]},
        "objects.model.material_overrides.roughness": {"uniform": [0, 1]},
        "materials.m.metallic": {"uniform": [0, 1]}, "materials.m.emission": {"choice": [0, 5]},
        "lights.key.intensity": {"uniform": [1, 9]}, "environment.rotation": {"uniform": [0, 360]})",
                                                {"draws=10"}),
                                    *open_device(backend), 0);
    CHECK(still.scenes == 1);
    CHECK(moving.scenes == 20);
    CHECK(still.loads == 4);  // two meshes, a texture and a map
    CHECK(moving.loads == 4);
    CHECK(still.uploads == (backend == Backend::gpu ? 5 : 0));  // and the model's own texture
    CHECK(moving.uploads == still.uploads);
}

TEST_ON_EACH_BACKEND("each mesh and map of two axes is loaded once, while the spare memory lasts") {
    const Shelves shelves;
    const Job job = shelves.job(
        R"("objects.model.file": {"each": {"files": "*.glb"}}, "environment.file": {"each": ["a.exr", "b.exr"]})");
    const Effort effort = effort_of(job, *open_device(backend));
    CHECK(effort.loads == 2 + 4 + 2);
    CHECK(effort.uploads == (backend == Backend::gpu ? 2 + 2 * 4 + 2 : 0));
    CHECK(effort_of(job, *open_device(backend), 0).loads == 2 + 4 + 24);
}

TEST_CASE("an asset is let go once its frames have been loaded") {
    const Shelves shelves;
    const Job job = shelves.job(R"("objects.model.file": {"each": {"files": "*.glb"}})");
    AssetCache cache;
    FrameLoader loader(job, cache, FrameLoader::Purpose::render);
    std::vector<std::weak_ptr<const PreparedMesh>> meshes;
    for (const auto& mesh : std::vector(loader.load(0).scene->flat->instance_meshes))
        meshes.emplace_back(mesh);
    const auto gone = [&] {
        return std::count_if(meshes.begin(), meshes.end(),
                             [](const auto& mesh) { return mesh.expired(); });
    };
    loader.load(1);
    CHECK(gone() == 0);
    loader.load(2);
    CHECK(gone() == 1);
}

TEST_CASE("fit frames the objects from files, or those that the view set names") {
    const Shelves shelves;
    const auto distance = [&](const Words& changes) {
        const Job job =
            shelves.job("", Words{"scene.objects.floor.scale=10", "views.fov_x=90"} + changes);
        AssetCache cache;
        return length(FrameLoader(job, cache, FrameLoader::Purpose::plan)
                          .load(0)
                          .frame.camera->camera_to_world.position);
    };
    const double expected = std::sqrt(2.0) / std::sin(std::atan(1 / 1.08));
    CHECK(distance({}) == near(expected, 1e-5));
    CHECK(distance({"views.subject=floor"}) == near(10 * expected, 1e-4));
    CHECK(refusal([&] { distance({"views.subject=modle"}); }) == has(R"(did you mean "model"?)"));
}

}  // namespace
}  // namespace raymill::test
