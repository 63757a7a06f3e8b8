// Lays a caller's values over one entry of a scene: a material, an object, a light, the environment
// or the camera.
#pragma once

#include "job/format/document.h"
#include "job/format/read_scene.h"
#include "python/value_key.h"

namespace raymill {

// One value that is not a JSON object.
// NOLINTNEXTLINE(bugprone-exception-escape): a Json's destructor allocates
struct GivenValue {
    ValueKey key;
    Json json;
    SharedArray array;            // takes the place of `json`
    std::uint32_t parameter = 0;  // 0 if the value has no gradient
    bool may_be_new = false;      // It may name an entry that the scene lacks.
};

// NOLINTNEXTLINE(bugprone-exception-escape): a Json's destructor allocates
struct GivenEntry {
    std::vector<GivenValue> values;  // sorted by path, and without the geometry
    std::shared_ptr<const MeshArrays> mesh;
};

// What an entry has become. The member of its kind is set, unless it was removed or disabled.
struct OverlaidEntry {
    std::shared_ptr<const MaterialDescription> material;
    std::optional<PlacedObject> object;
    std::optional<LightDescription> light;
    std::optional<EnvironmentDescription> environment;

    // For each value that is a constant parameter, by its key: ConstantGradient::weights for each
    // of its numbers.
    std::map<std::string, std::vector<Vec3>> weights;
};

// Returns a checked scene that has only this entry. `base` is the scene as it was written. Both
// functions throw an InputError that names the key.
JobDocument checked_entry(const JobDocument& base, const KeyPath& entry, const GivenEntry& given);

// `id` is that of an object.
OverlaidEntry read_entry(const JobDocument& base, const KeyPath& entry, const GivenEntry& given,
                         const SceneNames& names, std::uint32_t id);

}  // namespace raymill
