// Samples surface points from the depth pass, to initialize Gaussian splatting and similar methods.
#pragma once

#include <bit>

#include "export/format.h"

namespace raymill {

struct SurfacePoint {
    Double3 position;
    std::array<std::uint8_t, 3> color;
    std::size_t view;             // the index of the frame that shows it
    std::array<double, 2> pixel;  // the point's position in that frame
};

// Returns true if the dataset has depth, or distance to compute it from. Panoramas never count,
// because z is useless behind the camera.
bool has_depth(const ExportSource& source, const Views& views);

// Returns z along the camera's axis, row by row, with 0 on the background.
std::vector<float> depth_of(const ExportSource& source, const StoredFrame& frame);

// Returns up to 100,000 points, in the order of the views. If there are training views, only they
// contribute, so that the others stay held out. Without depth, this warns and returns no points.
std::vector<SurfacePoint> sample_points(const ExportSource& source, const Views& views);

// Returns the start of a PLY header, for vertices with a position, a normal and a colour.
std::string ply_vertex_header(const std::string& format, std::size_t vertices);

// Encodes the points as a PLY file with the properties that Gaussian splatting reads.
std::string points_as_ply(const std::vector<SurfacePoint>& points);

// Appends values in little-endian byte order, which the formats and all of CUDA's hosts use.
template <class... Values>
void append_binary(std::string& bytes, Values... values) {
    static_assert(std::endian::native == std::endian::little);
    (bytes.append(reinterpret_cast<const char*>(&values), sizeof(values)), ...);
}

}  // namespace raymill
