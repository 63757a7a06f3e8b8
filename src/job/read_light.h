#pragma once

#include "job/node.h"

namespace raymill {

LightSpec read_light(const JobNode& light);

}  // namespace raymill
