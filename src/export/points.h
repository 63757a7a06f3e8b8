// Surface points from the depth pass, for Gaussian splatting and the like to start from.
#pragma once

#include <bit>

#include "export/format.h"

namespace raymill {

struct SurfacePoint {
    Double3 position;
    std::array<std::uint8_t, 3> color;
    std::size_t view;             // the index of the frame that shows it
    std::array<double, 2> pixel;  // and where
};

// Whether the dataset has depth, or distance to make it from. Behind a panorama's camera, z is of
// no use.
bool has_depth(const ExportSource& source, const Views& views);

// z along the camera's axis, row by row, and 0 on the background.
std::vector<float> depth_of(const ExportSource& source, const StoredFrame& frame);

// Up to 100,000, in the order of the views. Only training views give any, if there are such, so
// that the others stay held out. Without depth there are none, and it warns.
std::vector<SurfacePoint> sample_points(const ExportSource& source, const Views& views);

// With the properties that Gaussian splatting reads.
std::string points_as_ply(const std::vector<SurfacePoint>& points);

// In this machine's byte order, which the formats and all of CUDA's hosts have in common.
template <class... Values>
void append_binary(std::string& bytes, Values... values) {
    static_assert(std::endian::native == std::endian::little);
    (bytes.append(reinterpret_cast<const char*>(&values), sizeof(values)), ...);
}

}  // namespace raymill
