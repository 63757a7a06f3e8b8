#include "assets/ply.h"

#include <fmt/core.h>

#include "assets/ply_format.h"
#include "assets/polygon.h"
#include "base/error.h"

namespace raymill {
namespace {

using Columns = std::array<std::size_t, 3>;

std::optional<Columns> find_columns(const PlyElement& element,
                                    const std::array<std::string_view, 3>& names) {
    Columns columns{};
    for (std::size_t i = 0; i < names.size(); ++i) {
        const auto column = element.find({names[i]});
        if (!column || element.properties[*column].length_type) return std::nullopt;
        columns[i] = *column;
    }
    return columns;
}

class PlyLoader {
  public:
    explicit PlyLoader(std::string_view bytes) : reader_(bytes) {}

    Mesh load() {
        for (const PlyElement& element : reader_.elements()) {
            if (element.name == "vertex") vertex_count_ += element.count;
        }
        check_count(vertex_count_, kMaxVertices, "vertices");
        for (const PlyElement& element : reader_.elements()) {
            if (element.count == 0) continue;
            if (element.name == "vertex") {
                read_vertices(element);
            } else if (element.name == "face" || element.name == "tristrips") {
                read_faces(element);
            } else if (!element.properties.empty()) {
                for (std::uint64_t i = 0; i < element.count; ++i) reader_.read_row(element);
            }
        }
        if (sizes_.empty() && vertex_count_ > 0) {
            throw InputError("has points but no faces; raymill renders meshes, not point clouds");
        }
        // Polygons are cut up last, because the faces may come before the vertices.
        std::span<const std::uint32_t> rest = corners_;
        for (const std::uint32_t size : sizes_) {
            add_polygon(mesh_, rest.first(size));
            rest = rest.subspan(size);
        }
        return std::move(mesh_);
    }

  private:
    Double3 vector_at(const Columns& columns) const {
        return {reader_.values(columns[0])[0], reader_.values(columns[1])[0],
                reader_.values(columns[2])[0]};
    }

    void read_vertices(const PlyElement& element) {
        if (!mesh_.positions.empty()) throw InputError("has two \"vertex\" elements");
        const auto position = find_columns(element, {"x", "y", "z"});
        if (!position) throw InputError("has vertices without the properties x, y and z");
        const auto normal = find_columns(element, {"nx", "ny", "nz"});
        for (std::uint64_t i = 0; i < element.count; ++i) {
            reader_.read_row(element);
            mesh_.positions.push_back(vector_at(*position));
            if (normal) mesh_.normals.push_back(vector_at(*normal));
        }
    }

    void read_faces(const PlyElement& element) {
        check_count(element.count, kMaxTriangles, "faces");
        const auto column = element.find({"vertex_indices", "vertex_index"});
        if (!column) throw InputError("has faces without the property vertex_indices");
        const bool strips = element.name == "tristrips";
        for (std::uint64_t i = 0; i < element.count; ++i) {
            reader_.read_row(element);
            if (strips) {
                add_strips(reader_.values(*column));
            } else {
                add_face(reader_.values(*column));
            }
        }
    }

    void add_face(std::span<const double> indices) {
        for (const double index : indices) {
            if (!(index >= 0 && index < static_cast<double>(vertex_count_))) {
                throw InputError(fmt::format("face {} uses vertex {}, but there are only {}",
                                             sizes_.size(), index, vertex_count_));
            }
            corners_.push_back(static_cast<std::uint32_t>(index));
        }
        sizes_.push_back(static_cast<std::uint32_t>(indices.size()));
    }

    // An index of -1 starts a new strip.
    void add_strips(const std::vector<double>& indices) {
        std::size_t length = 0;
        for (std::size_t i = 0; i < indices.size(); ++i) {
            length = indices[i] == -1 ? 0 : length + 1;
            if (length < 3) continue;
            const std::size_t odd = length % 2;
            add_face(std::array{indices[i - 1 - odd], indices[i - 2 + odd], indices[i]});
        }
    }

    PlyReader reader_;
    Mesh mesh_;
    std::uint64_t vertex_count_ = 0;
    std::vector<std::uint32_t> corners_;  // of all polygons, one after another
    std::vector<std::uint32_t> sizes_;
};

}  // namespace

Asset load_ply(std::string_view bytes) { return Asset::of(PlyLoader(bytes).load()); }

}  // namespace raymill
