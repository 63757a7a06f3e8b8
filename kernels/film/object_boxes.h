// Finds each object's bounding box and number of pixels in images of the instance pass.
#pragma once

#include "kernels/math/vector.h"

namespace raymill {

// Every member only grows, so that a box starts as zeros. The first two count from the far edge.
struct ObjectBox {
    uint32_t from_right, from_bottom;
    uint32_t right, bottom;  // exclusive
    uint32_t pixels;
};

struct InstanceImages {
    const uint32_t* ids;
    uint32_t width, height, count;
    uint32_t objects;  // the greatest id
};

constexpr uint32_t kPixelsPerSpan = 16;

RM_FUNCTION uint64_t span_count(const InstanceImages& images) {
    return static_cast<uint64_t>(images.count) * images.height *
           ((images.width - 1) / kPixelsPerSpan + 1);
}

// Adds one span of a row to `boxes`, which has a box for each object of each image.
RM_FUNCTION void add_span(const InstanceImages& images, uint64_t span, ObjectBox* boxes) {
    const uint32_t spans_per_row = (images.width - 1) / kPixelsPerSpan + 1;
    const uint64_t row = span / spans_per_row;
    const auto y = static_cast<uint32_t>(row % images.height);
    const uint32_t* ids = images.ids + row * images.width;
    const uint32_t first = static_cast<uint32_t>(span % spans_per_row) * kPixelsPerSpan;
    const uint32_t last =
        first + kPixelsPerSpan < images.width ? first + kPixelsPerSpan : images.width;
    for (uint32_t x = first, end = first; x < last; x = end) {
        while (end < last && ids[end] == ids[x]) ++end;
        if (ids[x] == 0 || ids[x] > images.objects) continue;
        ObjectBox& box = boxes[row / images.height * images.objects + ids[x] - 1];
        atomic_raise(&box.from_right, images.width - x);
        atomic_raise(&box.from_bottom, images.height - y);
        atomic_raise(&box.right, end);
        atomic_raise(&box.bottom, y + 1);
        atomic_add(&box.pixels, end - x);
    }
}

}  // namespace raymill
