// Reads the values of frame 0's scene back, in the form in which a caller would give them.
#pragma once

#include <variant>

#include "base/json.h"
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
};

// Throws an InputError that names the key.
SceneValue read_scene_value(const ValueKey& key, const SceneValueSources& sources);

}  // namespace raymill
