// Reads the objects and the environment of a checked scene.
#pragma once

#include <map>

#include "job/format/number_slots.h"

namespace raymill {

using CategoryIds = std::map<std::string, std::uint32_t>;

// The names that an object may refer to, or may have been mistaken for.
struct SceneNames {
    const JobNode& objects;
    const std::vector<std::string>& materials;  // sorted
    const CategoryIds& categories;
};

// An object in the job's own terms.
struct ObjectValues {
    bool is_enabled = false;
    ObjectDescription description;  // without the changes to materials
    std::unique_ptr<MaterialDescription> material_overrides;
    std::vector<MaterialDescription> materials;
    Double3 scale, rotation_degrees, position;

    // Returns the description with the changes to materials.
    std::shared_ptr<const ObjectDescription> described() const;
};

// The caller sets the object's id.
void read_object(const JobNode& node, const SceneNames& names, NumberSlots& slots,
                 ObjectValues& object);

// `sources` and `path` locate the object, for the InputError that is thrown if its scale is flat.
Affine placement_of(const ObjectValues& object, const Sources& sources, const KeyPath& path);

// The environment in the job's own terms.
struct EnvironmentValues {
    EnvironmentDescription description;  // its colour leaves out the strength
    double strength = 1;
};

void read_environment(const JobNode& node, NumberSlots& slots, EnvironmentValues& environment);

}  // namespace raymill
