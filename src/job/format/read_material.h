#pragma once

#include "job/format/number_slots.h"

namespace raymill {

// Reads a checked material, or an object's overrides, into `material`.
void read_material(const JobNode& node, NumberSlots& slots, MaterialDescription& material);

}  // namespace raymill
