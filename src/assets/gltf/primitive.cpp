#include "assets/gltf/primitive.h"

#include <fmt/core.h>

#include <numeric>

#include "assets/gltf/compression.h"

namespace raymill::gltf {
namespace {

constexpr std::uint64_t kTriangles = 4;
constexpr std::uint64_t kStrip = 5;
constexpr std::uint64_t kFan = 6;

std::vector<Face> assemble(const std::vector<std::uint32_t>& indices, std::uint64_t mode) {
    std::vector<Face> faces;
    for (std::size_t i = 0; i + 2 < indices.size(); i += mode == kTriangles ? 3 : 1) {
        const std::size_t swapped = mode == kStrip ? i % 2 : 0;
        faces.push_back(
            {indices[mode == kFan ? 0 : i], indices[i + 1 + swapped], indices[i + 2 - swapped]});
    }
    return faces;
}

template <class Convert>
auto rows_of(const std::optional<Table>& table, const Convert& convert) {
    std::vector<decltype(convert(*table, 0))> rows(table ? table->rows() : 0);
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = convert(*table, i);
    return rows;
}

class PrimitiveReader {
  public:
    PrimitiveReader(Document& document, const Value& primitive, const Deformation& deformation)
        : document_(document), primitive_(primitive), deformation_(deformation) {
        if (const Value packed = primitive.extension("KHR_draco_mesh_compression"))
            draco_ = decode_draco(document, primitive, packed);
    }

    Mesh read(std::uint64_t mode) {
        const auto vector = [](const Table& table, std::size_t i) { return table.vector(i); };
        const auto four = [](const Table& table, std::size_t i) {
            return to_float4(table.vector(i), table.columns > 3 ? table.row(i)[3] : 1);
        };
        Mesh mesh;
        mesh.positions = rows_of(attribute("POSITION", 3), vector);
        mesh.normals = rows_of(attribute("NORMAL", 3), vector);
        if (!mesh.normals.empty()) mesh.tangents = rows_of(attribute("TANGENT", 3), four);
        mesh.colors = rows_of(attribute("COLOR_0", 3), four);
        read_uvs(mesh);
        mesh.faces = assemble(indices(), draco_ ? kTriangles : mode);
        if (!deformation_.joints.empty()) apply_skin(mesh);
        return mesh;
    }

  private:
    // With the morph targets added. The first one read sets the count that all must have.
    std::optional<Table> attribute(const std::string& name, std::size_t columns) {
        const Value reference = primitive_["attributes"][name.c_str()];
        if (!reference) return std::nullopt;
        Table table = draco_ && draco_->attributes.contains(name)
                          ? draco_->attributes[name]
                          : read_accessor(document_, reference, columns);
        if (table.columns < columns) reference.fail("has too few components");
        if (!vertex_count_) vertex_count_ = table.rows();
        if (table.rows() != *vertex_count_) reference.fail("differs in count from POSITION");

        for (std::size_t i = 0; i < deformation_.morph_weights.size(); ++i) {
            const Value target = primitive_["targets"].at(i)[name.c_str()];
            if (!target || deformation_.morph_weights[i] == 0) continue;
            const Table shift = read_accessor(document_, target, 1);
            if (shift.rows() != table.rows()) target.fail("differs in count from POSITION");
            for (std::size_t row = 0; row < table.rows(); ++row) {
                for (std::size_t k = 0; k < std::min(shift.columns, table.columns); ++k) {
                    table.values[row * table.columns + k] +=
                        deformation_.morph_weights[i] * shift.row(row)[k];
                }
            }
        }
        return table;
    }

    // A set that is absent is a copy of the other.
    void read_uvs(Mesh& mesh) {
        const std::optional<Table> first = attribute("TEXCOORD_0", 2);
        const std::optional<Table> second = attribute("TEXCOORD_1", 2);
        mesh.uvs = rows_of(first ? first : second, [&](const Table& table, std::size_t i) {
            const double* other = (second ? *second : table).row(i);
            return to_float4({table.row(i)[0], table.row(i)[1], other[0]}, other[1]);
        });
    }

    std::vector<std::uint32_t> indices() {
        const Value reference = primitive_["indices"];
        std::vector<std::uint32_t> indices;
        const auto add_all = [&](const auto& values) {
            for (const double index : values) {
                if (!(index >= 0 && index < static_cast<double>(*vertex_count_))) {
                    reference.fail(fmt::format("uses vertex {}, but there are only {}", index,
                                               *vertex_count_));
                }
                indices.push_back(static_cast<std::uint32_t>(index));
            }
        };
        if (draco_) {
            add_all(draco_->indices);
        } else if (reference) {
            add_all(read_accessor(document_, reference, 1).values);
        } else {
            indices.resize(*vertex_count_);
            std::iota(indices.begin(), indices.end(), 0u);
        }
        return indices;
    }

    void apply_skin(Mesh& mesh) {
        const Affine zero{{}, {}, {}, {}};
        std::vector<Affine> blends(mesh.positions.size(), zero);
        std::vector<double> totals(mesh.positions.size());
        for (int set = 0;; ++set) {
            const auto joints = attribute(fmt::format("JOINTS_{}", set), 4);
            const auto weights = attribute(fmt::format("WEIGHTS_{}", set), 4);
            if (!joints || !weights) break;
            for (std::size_t i = 0; i < 4 * blends.size(); ++i) {
                const double weight = weights->row(i / 4)[i % 4];
                const double joint = joints->row(i / 4)[i % 4];
                if (!(weight > 0)) continue;
                if (!(joint >= 0 && joint < static_cast<double>(deformation_.joints.size()))) {
                    primitive_.fail(fmt::format("uses joint {}, but its skin has only {}", joint,
                                                deformation_.joints.size()));
                }
                blends[i / 4] = weighted_sum(
                    blends[i / 4], deformation_.joints[static_cast<std::size_t>(joint)], weight);
                totals[i / 4] += weight;
            }
        }
        for (std::size_t i = 0; i < blends.size(); ++i) {
            blends[i] = totals[i] > 0 ? weighted_sum(zero, blends[i], 1 / totals[i])
                                      : deformation_.joints[0];
            mesh.transform_vertex(i, blends[i]);
        }
        for (Face& face : mesh.faces) {
            if (blends[face[0]].determinant() < 0) std::swap(face[1], face[2]);
        }
    }

    static Affine weighted_sum(const Affine& a, const Affine& b, double weight) {
        return {a.x + b.x * weight, a.y + b.y * weight, a.z + b.z * weight,
                a.position + b.position * weight};
    }

    Document& document_;
    const Value& primitive_;
    const Deformation& deformation_;
    std::optional<DracoPrimitive> draco_;
    std::optional<std::size_t> vertex_count_;
};

}  // namespace

std::optional<Mesh> read_primitive(Document& document, const Value& primitive,
                                   const Deformation& deformation) {
    const std::uint64_t mode = primitive["mode"].natural_or(kTriangles);
    if (mode > kFan) primitive["mode"].fail(fmt::format("{} is no such mode", mode));
    if (mode < kTriangles || !primitive["attributes"]["POSITION"]) return std::nullopt;
    return PrimitiveReader(document, primitive, deformation).read(mode);
}

}  // namespace raymill::gltf
