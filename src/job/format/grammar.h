// Every key of a job and a scene, with its type, range, default and meaning.
#pragma once

#include "job/schema/rule.h"

namespace raymill {

constexpr int kJobVersion = 1;

constexpr const char* kDefaultSplit = "train";

// This bound keeps lengths and light intensities small enough that their products fit in a float.
constexpr double kLargest = 1e12;

// The most objects that one "count" makes.
constexpr double kMostCopies = 100'000;

// Returns the keys that both a job file and a scene file may have.
std::vector<Field> file_fields();

// A camera inherits the lens keys from its view set and the scene's camera, so none has a default.
std::vector<Field> lens_fields();

// What a random value depends on.
Field per_field();

// Returns the rule that the drawn values of a camera's "fov_x" must satisfy. Only a fisheye can see
// 180 degrees or more.
const Rule& fov_rule(bool is_fisheye);

// Returns the rule for the values of a view set or a rig's camera that a camera itself lacks.
const Rule& view_values_rule();

// Returns the rule for the rates of a view set's "motion".
const Rule& motion_rule();

// Only the second takes keyframes.
const Rule& still_camera_rule();
const Rule& camera_rule();

const Rule& scene_rule();

// Returns the rule for a job whose "scene" has been inlined, and is no longer a path.
const Rule& job_rule();

}  // namespace raymill
