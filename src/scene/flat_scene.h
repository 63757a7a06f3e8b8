#pragma once

#include <memory>

#include "job/job.h"
#include "kernels/scene.h"
#include "scene/asset_cache.h"

namespace raymill {

// A scene as the arrays that the kernels read, in host memory. Meshes and the map are shared with
// the cache, so a device can tell by their addresses which ones it already has.
struct FlatScene {
    // The kernels' world is the scene's with this point as its origin, so that a scene far from
    // the origin loses no precision.
    Double3 origin;

    std::vector<Node> top_nodes;
    std::vector<Instance> instances;
    std::vector<std::shared_ptr<const PreparedMesh>> instance_meshes;
    std::vector<Material> materials;

    std::vector<Light> lights;
    std::vector<uint32_t> light_starts;
    float chance_per_power = 0;
    float environment_chance = 0;
    Environment environment{};
    std::shared_ptr<const EnvironmentMap> environment_map;

    // What the manifest records.
    struct Input {
        InputFile file;
        std::uint64_t hash = 0;
    };
    std::vector<Input> inputs;
    std::vector<Affine> object_to_world;  // for each object, from its file's coordinates
    std::vector<std::string> warnings;
};

// Throws an InputError for an asset that cannot be used.
FlatScene flatten_scene(const SceneDescription& description, AssetCache& cache);

// Valid as long as the scene is.
SceneView host_view(const FlatScene& scene);

Shot make_shot(const FlatScene& scene, const RenderSettings& render, const FrameDescription& frame);

}  // namespace raymill
