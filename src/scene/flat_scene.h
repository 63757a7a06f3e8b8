#pragma once

#include <memory>

#include "kernels/integrator/scene_view.h"
#include "loader/asset_cache.h"
#include "model/scene_description.h"

namespace raymill {

// A scene as the arrays that the kernels read, in host memory. Meshes and images are shared with
// the cache, so a device can tell by their addresses which ones it already has.
struct FlatScene {
    // The kernels' world is the scene's with this point as its origin, so that a scene far from
    // the origin loses no precision.
    Double3 origin;

    std::vector<Node> top_nodes;
    std::vector<Instance> instances;
    std::vector<std::shared_ptr<const PreparedMesh>> instance_meshes;

    std::shared_ptr<const PreparedMesh> joined_shapes;  // one of those that is this scene's own

    struct Object {
        std::uint32_t id = 0;
        std::string name;
        bool is_subject = false;  // it is of a file, or no object is
    };
    std::vector<Object> objects;  // in the order of their ids

    std::vector<Material> materials;
    std::vector<MaterialDetail> material_details;
    std::vector<SurfaceLabel> labels;
    std::vector<Texture> textures;
    std::vector<SharedImage> texture_images;  // for each texture
    bool has_cutouts = false;
    bool is_rich = false;

    std::vector<Light> lights;
    std::vector<uint32_t> light_cdf;
    uint32_t intersectable_lights = 0;
    std::vector<float> emitter_densities;
    float environment_probability = 0;
    Environment environment{};
    std::shared_ptr<const EnvironmentMap> environment_map;

    // What the manifest records.
    struct Input {
        InputFile file;
        std::uint64_t hash = 0;
        bool is_bare = false;  // a mesh without its materials, whose files the hash then leaves out
    };
    std::vector<Input> inputs;
    std::vector<Affine> object_to_world;  // for each object, from its file's coordinates
    std::vector<std::string> warnings;
};

// Throws an InputError for an asset that cannot be used.
FlatScene flatten_scene(const SceneDescription& description, AssetCache& cache);

// The scene less whatever has a file that a parameter names: the part that every frame needs.
SceneDescription fixed_part(SceneDescription description);

// The distance from `center` to the farthest vertex of the named objects, or else of the subject; 1
// if there is none.
double subject_radius(const FlatScene& scene, Double3 center,
                      const std::vector<std::string>& names = {});

// What its meshes, images and map take up, on the host or a device.
std::uint64_t bytes_of(const FlatScene& scene);

// Valid as long as the scene is.
SceneView host_view(const FlatScene& scene);

}  // namespace raymill
