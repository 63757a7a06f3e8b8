#pragma once

#include "job/schema/node.h"

namespace raymill {

LightSpec read_light(const JobNode& light);

}  // namespace raymill
