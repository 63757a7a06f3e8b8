// What is loaded, built and uploaded again from one frame to the next.
#include "frames/frame_loader.h"

#include "dataset/layout.h"
#include "job/sampling/randomness.h"
#include "support/gltf.h"
#include "support/process.h"

namespace raymill::test {
namespace {

struct SmallAssets {
    Scratch scratch;

    SmallAssets() {
        Model model;
        model.make_matt();
        model.base()["baseColorTexture"]["index"] =
            model.add_texture(make_png(1, {{9, 9, 9, 255}}));
        for (const std::string name : {"a", "b", "c", "d"}) {
            scratch.write(name + ".glb", model.glb());
            scratch.write(name + ".exr",
                          make_exr(4, 2, [](uint32_t, uint32_t) { return grey(1); }));
        }
        scratch.write("floor.png", make_png(2, {{99, 99, 199, 255}, {140, 120, 250, 255}}));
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

Effort effort_of(const Job& job, Renderer& device, std::size_t cache_bytes = 1 << 30) {
    AssetCache cache({}, {}, {cache_bytes});
    FrameLoader loader(job, cache, FrameLoader::Purpose::render);
    const FrameOrder order = Layout::of(job).order;
    std::uint64_t scenes = 0;
    for (std::uint64_t schedule_index = 0; schedule_index < job.frame_count(); ++schedule_index) {
        const FrameTask task = loader.load(order.id_at(schedule_index));
        REQUIRE(task.error == "");
        if (!task.is_new_scene) continue;
        device.upload(task.scene.snapshot);
        ++scenes;
    }
    return {cache.statistics().loads, device.uploads(), scenes};
}

TEST_ON_EACH_BACKEND(
    "a new camera, light, material or transform builds no BVH and uploads no texture") {
    const SmallAssets assets;
    const Effort still = effort_of(assets.job(""), *open_renderer(backend));
    const Effort moving = effort_of(assets.job(R"(
        "objects.model.rotation": {"random_rotation": true, "per": ["view", "draw"]},
        "objects.floor.scale": {"uniform": [1, 9]}, "objects.*.enabled": {"choice": [true, false]},
        "objects.model.material_overrides.roughness": {"uniform": [0, 1]},
        "materials.m.metallic": {"uniform": [0, 1]}, "materials.m.emission": {"choice": [0, 5]},
        "lights.key.intensity": {"uniform": [1, 9]}, "environment.rotation": {"uniform": [0, 360]})",
                                               {"draws=10"}),
                                    *open_renderer(backend), 0);
    CHECK(still.scenes == 1);
    CHECK(moving.scenes == 20);
    CHECK(still.loads == 3);  // a mesh, a texture and a map
    CHECK(moving.loads == 3);
    CHECK(still.uploads ==
          (backend == Backend::gpu ? 5 : 0));  // with the floor and the model's own texture
    CHECK(moving.uploads == still.uploads);
}

TEST_ON_EACH_BACKEND("each mesh and map of two axes is loaded once, while the cache has room") {
    const SmallAssets assets;
    const Job job = assets.job(
        R"("objects.model.file": {"each": {"files": "*.glb"}}, "environment.file": {"each": ["a.exr", "b.exr"]})");
    const Effort effort = effort_of(job, *open_renderer(backend));
    CHECK(effort.loads == 1 + 4 + 2);
    CHECK(effort.uploads == (backend == Backend::gpu ? 2 + 2 * 4 + 2 : 0));
    CHECK(effort_of(job, *open_renderer(backend), 0).loads == 1 + 4 + 24);
}

TEST_CASE("an asset is let go once its frames have been loaded") {
    const SmallAssets assets;
    const Job job = assets.job(R"("objects.model.file": {"each": {"files": "*.glb"}})");
    AssetCache cache;
    FrameLoader loader(job, cache, FrameLoader::Purpose::render);
    std::vector<std::weak_ptr<const PreparedMesh>> meshes;
    for (const auto& mesh : std::vector(loader.load(0).scene.snapshot->geometry->meshes))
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

TEST_CASE("a list that is gone through in every draw is loaded once") {
    const SmallAssets assets;
    const Job job = assets.job(R"("objects.model.file": {"each": {"files": "*.glb"}})");
    AssetCache cache;
    FrameLoader loader(job, cache, FrameLoader::Purpose::render, true);
    for (std::uint64_t id = 0; id < job.frame_count(); ++id) REQUIRE(loader.load(id).error == "");
    CHECK(cache.statistics().loads == 2 + 4);
}

TEST_CASE("a bad asset fails only its own frames, and is read once") {
    const SmallAssets assets;
    assets.scratch.write("b.glb", "not a mesh");
    const Job job =
        assets.job(R"("objects.model.file": {"choice": ["a.glb", "b.glb"]})", {"draws=20"});
    AssetCache cache({}, {}, {0});
    FrameLoader loader(job, cache, FrameLoader::Purpose::render);
    std::uint64_t failures = 0;
    for (std::uint64_t id = 0; id < job.frame_count(); ++id) {
        const FrameTask task = loader.load(id);
        CHECK(task.error.starts_with("b.glb: ") == (task.frame.parameters == has("b.glb")));
        if (task.error.empty()) continue;
        ++failures;
        // Were the file read again, it would now load.
        std::filesystem::copy(assets.scratch / "a.glb", assets.scratch / "b.glb",
                              std::filesystem::copy_options::overwrite_existing);
    }
    CHECK(failures > 4);
}

TEST_ON_EACH_BACKEND("a frame reached through any other frames has the bytes of its own lone job") {
    const SmallAssets assets;
    const Job job = assets.job(
        R"(
    "objects.*.enabled": {"choice": [true, false], "weights": [6, 1], "per": ["view", "draw"]},
    "objects.model.file": {"choice": ["a.glb", {"file": "b.glb", "position": [0, 0, 0.3]}, {"file": "c.glb", "material": "m"}]},
    "objects.model.rotation": {"random_rotation": true, "per": ["view", "draw"]},
    "objects.model.position.0": {"normal": [0, 0.2]},
    "objects.model.scale": {"uniform": [0.3, 0.8], "per": ["view"]}, "objects.model.scale.1": {"choice": [0.5, 1]},
    "objects.floor.scale": {"log_uniform": [1, 3], "per": ["view", "draw"]}, "objects.floor.scale.0": {"uniform": [1, 2], "per": []},
    "objects.model.material_overrides.base_color.factor": {"uniform": [[0, 0, 0], [1, 1, 1]], "per": ["view", "draw"]},
    "objects.model.material_overrides.emission": {"choice": [0, 2, {"texture": "floor.png"}]},
    "materials.m.base_color.rotation": {"uniform": [0, 90], "per": ["view", "draw"]},
    "materials.m.base_color.scale.1": {"uniform": [1, 4]},
    "materials.m.roughness": {"uniform": [0.1, 1], "per": ["view", "draw"]}, "materials.m.ior": {"uniform": [1, 2]},
    "materials.m.normal": {"choice": [null, {"texture": "floor.png"}]},
    "lights.key": {"choice": [{"type": "point"}, {"type": "spot", "angle": 80}, {"type": "area", "size": 2}]},
    "lights.key.color": {"uniform": [1, 9], "per": ["view", "draw"]}, "lights.key.position.1": {"uniform": [-1, 1], "per": ["view"]},
    "environment": {"choice": [{"file": "a.exr"}, {"color": 0.5}]},
    "environment.strength": {"uniform": [0, 2], "per": ["view", "draw"]}, "environment.rotation": {"uniform": [0, 360]})",
        {"draws=16", "views.count=3", "render.width=12", "render.height=12", "render.spp=4"});
    const std::vector<PassFormat> passes = {{PassType::color, SampleType::single, 4},
                                            {PassType::instance, SampleType::single, 1}};
    const std::unique_ptr<Renderer> renderer = open_renderer(backend);
    AssetCache cache;
    FrameLoader loader(job, cache, FrameLoader::Purpose::render);
    RandomStream random(7);
    std::uint64_t id = 0;
    for (int step = 0; step < 100; ++step) {
        id = (random.next() < 0.5 ? id + 1 : random.bits()) % job.frame_count();
        CAPTURE(id);
        const FrameTask task = loader.load(id);
        REQUIRE(task.error == "");
        const auto edited = renderer->render(
            task.scene.snapshot, {*task.frame.camera, job.render, task.frame.noise_key, passes});

        // The lone job has no parameter: its values reach the scene as JSON.
        const auto fresh =
            render_images(*renderer, job_from(lone_job(job, task.frame, loader.measure())), passes);
        for (std::size_t i = 0; i < passes.size(); ++i) REQUIRE(edited[i].bytes == fresh[i].bytes);
    }
}

TEST_CASE("fit frames the objects from files, or those that the view set names") {
    const SmallAssets assets;
    const auto distance = [&](const Words& changes) {
        const Job job =
            assets.job("", Words{"scene.objects.floor.scale=10", "views.fov_x=90"} + changes);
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
