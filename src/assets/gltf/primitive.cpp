#include "assets/gltf/primitive.h"

#include <fmt/core.h>

#include <numeric>

#include "assets/gltf/compression.h"
#include "base/error.h"

namespace raymill::gltf {
namespace {

constexpr std::uint64_t kTriangles = 4;
constexpr std::uint64_t kStrip = 5;
constexpr std::uint64_t kFan = 6;

std::vector<Face> assemble(const std::vector<std::uint32_t>& indices, std::uint64_t mode) {
    std::vector<Face> faces;
    faces.reserve(mode == kTriangles ? indices.size() / 3 : indices.size());
    for (std::size_t i = 0; i + 2 < indices.size(); i += mode == kTriangles ? 3 : 1) {
        const std::size_t swapped = mode == kStrip ? i % 2 : 0;
        faces.push_back(
            {indices[mode == kFan ? 0 : i], indices[i + 1 + swapped], indices[i + 2 - swapped]});
    }
    return faces;
}

template <class Convert>
auto rows_of(const std::optional<NumberTable>& table, const Convert& convert) {
    std::vector<decltype(convert(*table, 0))> rows(table ? table->rows() : 0);
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = convert(*table, i);
    return rows;
}

class PrimitiveReader {
  public:
    PrimitiveReader(Document& document, const Value& primitive, const DeformationNeeds& needs)
        : document_(document), primitive_(primitive), needs_(needs) {
        if (const Value packed = primitive.extension("KHR_draco_mesh_compression"))
            draco_ = decode_draco(document, primitive, packed);
    }

    Primitive read(std::uint64_t mode, const UvSets& uv_sets) {
        const auto vector = [](const NumberTable& table, std::size_t i) { return table.vector(i); };
        const auto four = [](const NumberTable& table, std::size_t i) {
            return to_float4(table.vector(i), table.columns > 3 ? table.row(i)[3] : 1);
        };
        Mesh& mesh = result_.mesh;
        mesh.positions = rows_of(morphable("POSITION", 3, Kind::position), vector);
        mesh.normals = rows_of(morphable("NORMAL", 3, Kind::normal), vector);
        if (!mesh.normals.empty())
            mesh.tangents = rows_of(morphable("TANGENT", 3, Kind::tangent), four);
        mesh.colors = rows_of(morphable("COLOR_0", 3, Kind::color), four);
        read_uvs(uv_sets);
        mesh.faces = assemble(indices(), draco_ ? kTriangles : mode);
        if (needs_.joint_count > 0) read_joint_sets();
        return std::move(result_);
    }

  private:
    using Kind = MorphedAttribute::Kind;

    // The first attribute that is read sets the vertex count, which all the others must have.
    std::optional<NumberTable> attribute(const std::string& name, std::size_t columns) {
        const Value reference = primitive_["attributes"][name.c_str()];
        if (!reference) return std::nullopt;
        NumberTable table = draco_ && draco_->attributes.contains(name)
                                ? std::move(draco_->attributes[name])
                                : read_accessor(document_, reference, columns);
        if (table.columns < columns) reference.fail("has too few components");
        if (!vertex_count_) vertex_count_ = table.rows();
        if (table.rows() != *vertex_count_) reference.fail("differs in count from POSITION");
        return table;
    }

    // Reads an attribute, and adds the morph targets that are needed for it to the result.
    std::optional<NumberTable> morphable(const char* name, std::size_t columns, Kind kind) {
        std::optional<NumberTable> table = attribute(name, columns);
        if (!table) return table;
        const std::vector<double>& weights = needs_.morph_weights;
        const std::size_t count =
            needs_.all_targets ? primitive_["targets"].size() : weights.size();
        std::vector<NumberTable> displacements(count);
        for (std::size_t i = 0; i < count; ++i) {
            const bool has_weight = i < weights.size() && weights[i] != 0;
            if (!has_weight && !needs_.all_targets) continue;
            try {
                displacements[i] = read_displacements(primitive_["targets"].at(i)[name]);
            } catch (const InputError& error) {
                // A target that only an animation uses must not make the file unreadable.
                if (has_weight) throw;
                result_.warnings.push_back(std::string("ignored a morph target: ") + error.what());
            }
        }
        if (std::ranges::any_of(displacements, [](const NumberTable& t) { return t.rows() > 0; }))
            result_.morphs.push_back({kind, *table, std::move(displacements)});
        return table;
    }

    NumberTable read_displacements(const Value& reference) {
        if (!reference) return {};
        NumberTable table = read_accessor(document_, reference, 1);
        if (table.rows() != *vertex_count_) reference.fail("differs in count from POSITION");
        return table;
    }

    // If the primitive has only one UV set, the other set is a copy of it, and morphs with it.
    void read_uvs(const UvSets& uv_sets) {
        const auto name_of = [&](std::size_t slot) {
            const std::string name = fmt::format("TEXCOORD_{}", uv_sets[slot]);
            return primitive_["attributes"][name.c_str()] ? name : fmt::format("TEXCOORD_{}", slot);
        };
        std::vector<MorphedAttribute>& morphs = result_.morphs;
        const std::size_t other_morphs = morphs.size();
        const std::optional<NumberTable> first = morphable(name_of(0).c_str(), 2, Kind::first_uv);
        const std::optional<NumberTable> second = morphable(name_of(1).c_str(), 2, Kind::second_uv);
        result_.mesh.uvs =
            rows_of(first ? first : second, [&](const NumberTable& table, std::size_t i) {
                const double* other = (second ? *second : table).row(i);
                return to_float4({table.row(i)[0], table.row(i)[1], other[0]}, other[1]);
            });
        if (morphs.size() > other_morphs && !(first && second)) {
            morphs.push_back(morphs.back());
            morphs.back().kind = first ? Kind::second_uv : Kind::first_uv;
        }
    }

    std::vector<std::uint32_t> indices() {
        const Value reference = primitive_["indices"];
        std::vector<std::uint32_t> indices;
        const auto add_all = [&](const auto& values) {
            indices.reserve(values.size());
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

    void read_joint_sets() {
        for (int set = 0;; ++set) {
            const auto joints = attribute(fmt::format("JOINTS_{}", set), 4);
            const auto weights = attribute(fmt::format("WEIGHTS_{}", set), 4);
            if (!joints || !weights) break;
            std::vector<JointWeights>& vertices = result_.joint_sets.emplace_back(*vertex_count_);
            for (std::size_t i = 0; i < 4 * vertices.size(); ++i) {
                const double weight = weights->row(i / 4)[i % 4];
                const double joint = joints->row(i / 4)[i % 4];
                if (!(weight > 0)) continue;
                if (!(joint >= 0 && joint < static_cast<double>(needs_.joint_count))) {
                    primitive_.fail(fmt::format("uses joint {}, but its skin has only {}", joint,
                                                needs_.joint_count));
                }
                vertices[i / 4].joints[i % 4] = static_cast<std::uint32_t>(joint);
                vertices[i / 4].weights[i % 4] = weight;
            }
        }
    }

    Document& document_;
    const Value& primitive_;
    const DeformationNeeds& needs_;
    Primitive result_;
    std::optional<DracoPrimitive> draco_;
    std::optional<std::size_t> vertex_count_;
};

}  // namespace

std::optional<Primitive> read_primitive(Document& document, const Value& primitive,
                                        const DeformationNeeds& needs, const UvSets& uv_sets) {
    const std::uint64_t mode = primitive["mode"].natural_or(kTriangles);
    if (mode > kFan) primitive["mode"].fail(fmt::format("{} is not a primitive mode", mode));
    if (mode < kTriangles || !primitive["attributes"]["POSITION"]) return std::nullopt;
    return PrimitiveReader(document, primitive, needs).read(mode, uv_sets);
}

}  // namespace raymill::gltf
