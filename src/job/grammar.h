// Every key of a job and a scene, with its type, range and default.
#pragma once

#include "job/rule.h"

namespace raymill {

constexpr int kJobVersion = 1;

const Rule& scene_rule();

// Of a job whose "scene" is the scene itself, and no longer a path to it.
const Rule& job_rule();

}  // namespace raymill
