// Every key of a job and a scene, with its type, range, default and meaning.
#pragma once

#include "job/schema/rule.h"

namespace raymill {

constexpr int kJobVersion = 1;

// Lengths and light stay far enough from a float's limits that their products fit one.
constexpr double kLargest = 1e12;

// What a job and a scene both start with.
std::vector<Field> file_fields();

// A camera inherits these from its view set and the scene's camera, so none has a default.
std::vector<Field> lens_fields();

const Rule& camera_rule();
const Rule& scene_rule();

// Of a job whose "scene" is the scene itself, and no longer a path to it.
const Rule& job_rule();

}  // namespace raymill
