// Reads the values of frame 0's scene back, in the form in which a caller would give them.
#pragma once

#include <variant>

#include "job/schema/node.h"
#include "job/schema/rule.h"
#include "python/mesh_store.h"
#include "python/value_key.h"

namespace raymill {

template <class Value>
struct HostArray {
    std::vector<Value> values;
    std::vector<std::size_t> shape;
};

using SceneValue = std::variant<Json, HostArray<float>, HostArray<std::int32_t>>;

struct SceneValueSources {
    const Json& checked;
    const RequestedScene& requested;
    AssetCache& cache;
    MeshStore& meshes;
    std::function<CameraDescription()> camera;
    std::function<Affine(std::size_t)> object_to_world;  // by the index in `requested`
    double width;                                        // of an image
};

// Throws an InputError that names the key.
SceneValue read_scene_value(const ValueKey& key, const SceneValueSources& sources);

}  // namespace raymill
