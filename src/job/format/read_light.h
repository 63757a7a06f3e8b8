#pragma once

#include "job/format/number_slots.h"
#include "job/format/scene_names.h"

namespace raymill {

// A light in the job's own terms. The keys that it lacks are empty.
struct LightValues {
    LightSpec::Type type = LightSpec::Type::point;
    bool is_enabled = true;
    bool rides_on_camera = false;
    Double3 color;
    double amount = 0;  // its intensity, irradiance or radiance
    std::optional<Double3> position, look_at, direction;
    std::optional<double> angle, blend, roll, elevation, azimuth;
    std::optional<std::array<double, 2>> size;
    std::string target;  // the name of the object that it looks at, in place of `look_at`
};

void read_light(const JobNode& node, const SceneNames& names, NumberSlots& slots,
                LightValues& light);

// `sources` and `path` locate the light, for the InputError that is thrown if it points nowhere.
LightDescription describe_light(const LightValues& light, const Sources& sources,
                                const KeyPath& path);

}  // namespace raymill
