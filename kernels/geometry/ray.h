#pragma once

#include "kernels/math/vector.h"

namespace raymill {

// A ray is the points origin + t * direction, for t > 0. The direction need not have unit length.
struct Ray {
    Vec3 origin;
    Vec3 direction;
};

constexpr uint32_t kNoInstance = 0xffffffffu;

struct alignas(16) Hit {
    float t;
    uint32_t instance;  // kNoInstance if the ray missed
    uint32_t triangle;  // within the instance's mesh
    uint32_t front;     // 1 if the ray hit the counter-clockwise side
};

}  // namespace raymill
