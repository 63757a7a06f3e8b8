#include "assets/ply/ply.h"

#include <fmt/core.h>

#include "assets/image_set.h"
#include "assets/ply/ply_format.h"
#include "assets/polygon.h"
#include "base/failed_download.h"
#include "base/text.h"

namespace raymill {
namespace {

using Columns = std::vector<std::size_t>;

// Returns the columns of the first spelling whose names are all scalar properties of the element.
// The result is empty if no spelling matches.
Columns find_columns(const PlyElement& element,
                     std::initializer_list<std::vector<std::string_view>> spellings) {
    for (const auto& names : spellings) {
        Columns columns;
        for (const std::string_view name : names) {
            const auto column = element.find({name});
            if (column && !element.properties[*column].length_type) columns.push_back(*column);
        }
        if (columns.size() == names.size()) return columns;
    }
    return {};
}

Columns color_columns(const PlyElement& element) {
    return find_columns(element, {{"red", "green", "blue"},
                                  {"diffuse_red", "diffuse_green", "diffuse_blue"},
                                  {"r", "g", "b"}});
}

// Colours stored as bytes or 16-bit integers use the type's whole range. Other types hold 0 to 1,
// or 0 to 255 if any component reaches 2.
std::vector<Float4> linear_colors(const std::vector<Double3>& stored, Scalar type) {
    const bool bytes =
        type == Scalar::uint8 ||
        std::any_of(stored.begin(), stored.end(), [](Double3 c) { return largest(c) >= 2; });
    const double scale = type == Scalar::uint16 ? 1.0 / 65535 : (bytes ? 1.0 / 255 : 1);
    std::vector<Float4> colors(stored.size());
    std::transform(stored.begin(), stored.end(), colors.begin(),
                   [scale](Double3 c) { return linear_color(c * scale); });
    return colors;
}

// Returns the number of vertices that the header declares, and refuses counts beyond the limits.
std::uint64_t check_element_counts(const PlyReader& reader) {
    std::uint64_t vertices = 0;
    std::uint64_t faces = 0;
    for (const PlyElement& element : reader.elements()) {
        if (element.name == "vertex") {
            check_count(element.count, kMaxVertices, "vertices");
            check_count(vertices += element.count, kMaxVertices, "vertices");
        } else if (element.name == "face" || element.name == "tristrips") {
            check_count(element.count, kMaxTriangles, "faces");
            check_count(faces += element.count, kMaxTriangles, "faces");
        }
    }
    return vertices;
}

class PlyLoader {
  public:
    explicit PlyLoader(PlyReader& reader)
        : reader_(reader), vertex_count_(check_element_counts(reader)) {}

    Asset load() {
        for (const PlyElement& element : reader_.elements()) {
            if (element.count == 0) continue;
            if (element.name == "vertex") {
                read_vertices(element);
            } else if (element.name == "face" || element.name == "tristrips") {
                read_faces(element);
            } else if (!element.properties.empty()) {
                for (std::uint64_t i = 0; i < element.count; ++i) read_row(element);
            }
        }
        check_ending();
        if (sizes_.empty() && vertex_count_ > 0) {
            throw InputError("has points but no faces; raymill renders meshes, not point clouds");
        }
        // Polygons are triangulated last, because the faces may come before the vertices.
        move_face_values_to_vertices();
        std::span<const std::uint32_t> rest = corners_;
        for (std::size_t i = 0; i < sizes_.size(); ++i) {
            add_polygon(mesh_, rest.first(sizes_[i]));
            rest = rest.subspan(sizes_[i]);
            if (face_textures_.size() == sizes_.size())
                mesh_.materials.resize(mesh_.faces.size(), face_textures_[i]);
        }
        Asset asset = Asset::of(std::move(mesh_));
        add_warnings(asset);
        return asset;
    }

  private:
    void read_row(const PlyElement& element) {
        reader_.read_row(element);
        if (reader_.undeclared_values() > 0 && !longer_lines_) longer_lines_ = element.name;
    }

    // Rows that are out of step with the header leave data over, and so do faces that have become
    // zero bytes, since each of them then reads as an empty list.
    void check_ending() const {
        if (zeroed_faces_ > 0 && reader_.has_more()) throw zero_bytes_error();
        if (zeroed_vertices_ > 2) throw zero_bytes_error();
        if (longer_lines_ && reader_.has_more()) throw mismatched_line_error(*longer_lines_);
    }

    void add_warnings(Asset& asset) const {
        if (longer_lines_) {
            asset.warn(fmt::format(
                "ignored values on {} lines that the header does not declare{}; if the mesh looks "
                "wrong, correct the header or export it again",
                excerpt(*longer_lines_), has_color_lists_ ? ", and the faces' colours" : ""));
        }
        const auto skipped = std::ranges::count_if(sizes_, [](auto size) { return size < 3; });
        if (skipped > 0) {
            asset.warn("skipped " + count_of(static_cast<std::uint64_t>(skipped), "face") +
                       " of fewer than 3 corners");
        }
    }

    // MeshLab may write a list of corner colours where it declares one colour. The value that
    // stands for red is then the length of that list.
    bool holds_color_list(const PlyElement& element, std::size_t red) const {
        const std::size_t after_red =
            element.properties.size() - red - 1 + reader_.undeclared_values();
        return reader_.undeclared_values() > 0 && value(red) >= 3.0 * sizes_.back() &&
               value(red) <= static_cast<double>(after_red);
    }

    double value(std::size_t column) const { return reader_.values(column)[0]; }
    Double3 vector_at(const Columns& columns) const {
        return {value(columns[0]), value(columns[1]), value(columns[2])};
    }

    void read_vertices(const PlyElement& element) {
        if (!mesh_.positions.empty()) throw InputError("has two \"vertex\" elements");
        const Columns position = find_columns(element, {{"x", "y", "z"}});
        if (position.empty()) throw InputError("has vertices without the properties x, y and z");
        const Columns normal =
            find_columns(element, {{"nx", "ny", "nz"}, {"normal_x", "normal_y", "normal_z"}});
        const Columns uv =
            find_columns(element, {{"s", "t"}, {"u", "v"}, {"texture_u", "texture_v"}});
        const Columns color = color_columns(element);
        std::vector<Double3> colors;
        for (std::uint64_t i = 0; i < element.count; ++i) {
            read_row(element);
            if (reader_.is_in_trailing_zeros()) ++zeroed_vertices_;
            mesh_.positions.push_back(vector_at(position));
            if (!normal.empty()) mesh_.normals.push_back(vector_at(normal));
            if (!uv.empty()) mesh_.uvs.push_back(flipped_uv(value(uv[0]), value(uv[1])));
            if (!color.empty()) colors.push_back(vector_at(color));
        }
        if (!color.empty()) mesh_.colors = linear_colors(colors, element.properties[color[0]].type);
    }

    void read_faces(const PlyElement& element) {
        const auto indices = element.find({"vertex_indices", "vertex_index"});
        if (!indices) throw InputError("has faces without the property vertex_indices");
        const auto uvs = element.find({"texcoord"});
        const Columns texture = find_columns(element, {{"texnumber"}});
        const Columns color = color_columns(element);
        std::vector<Double3> colors;
        for (std::uint64_t i = 0; i < element.count; ++i) {
            read_row(element);
            if (reader_.is_in_trailing_zeros()) ++zeroed_faces_;
            if (element.name == "tristrips") {
                add_strips(reader_.values(*indices));
                continue;
            }
            add_face(reader_.values(*indices));
            if (reader_.undeclared_values() > 0 && sizes_.back() < 3)
                throw mismatched_line_error(element.name);
            if (!color.empty() && holds_color_list(element, color[0])) has_color_lists_ = true;
            if (!color.empty()) colors.push_back(vector_at(color));
            if (!texture.empty())
                face_textures_.push_back(
                    value(texture[0]) > 0
                        ? static_cast<std::uint32_t>(std::min(value(texture[0]), 1e9))
                        : 0);
            if (!uvs) continue;
            const std::vector<double>& pairs = reader_.values(*uvs);
            for (std::size_t k = 0; k + 1 < pairs.size(); k += 2)
                corner_uvs_.push_back(flipped_uv(pairs[k], pairs[k + 1]));
            corner_uvs_.resize(corners_.size());
        }
        if (!color.empty() && !has_color_lists_)
            face_colors_ = linear_colors(colors, element.properties[color[0]].type);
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

    // If the faces have UVs or colours, each corner gets a vertex of its own to hold them.
    void move_face_values_to_vertices() {
        const bool uvs = !corner_uvs_.empty() && corner_uvs_.size() == corners_.size();
        const bool colors =
            !face_colors_.empty() && face_colors_.size() == sizes_.size() && mesh_.colors.empty();
        if (!uvs && !colors) return;
        check_count(mesh_.positions.size() + corners_.size(), kMaxVertices, "vertices");
        if (uvs) mesh_.uvs.resize(mesh_.positions.size());
        if (colors) mesh_.colors.resize(mesh_.positions.size());
        std::size_t corner = 0;
        for (std::size_t face = 0; face < sizes_.size(); ++face) {
            for (std::uint32_t k = 0; k < sizes_[face]; ++k, ++corner) {
                corners_[corner] = mesh_.duplicate_vertex(corners_[corner]);
                if (uvs) mesh_.uvs.back() = corner_uvs_[corner];
                if (colors) mesh_.colors.back() = face_colors_[face];
            }
        }
    }

    PlyReader& reader_;
    std::uint64_t vertex_count_;
    Mesh mesh_;
    std::vector<std::uint32_t> corners_;  // the vertices of all polygons, one after another
    std::vector<std::uint32_t> sizes_, face_textures_;
    std::vector<Float4> corner_uvs_, face_colors_;
    std::optional<std::string> longer_lines_;  // the first element with undeclared values
    bool has_color_lists_ = false;
    std::uint64_t zeroed_vertices_ = 0;  // the rows within the file's trailing zero bytes
    std::uint64_t zeroed_faces_ = 0;
};

// Makes one material for each "comment TextureFile" line, which is MeshLab's convention.
void add_textures(Asset& asset, const std::vector<std::string>& names, FileSet& files) {
    const MaterialSpec plain = asset.materials[0];
    ImageSet images(files);
    asset.materials.assign(names.size(), plain_material(false));
    for (std::size_t i = 0; i < names.size(); ++i) {
        asset.materials[i].name = names[i];
        asset.materials[i].set(Property::base_color, 1);
        asset.materials[i][Property::base_color].texture = {.image = images.add_file(names[i]),
                                                            .srgb = true};
    }
    images.decode_into(asset);
    for (MaterialSpec& material : asset.materials) {
        if (!material[Property::base_color].texture) material = plain;
    }
}

}  // namespace

void check_ply_header(std::string_view start, std::uint64_t file_size) {
    // A header that is longer than `start` is checked once the whole file has been read.
    for (std::string_view lines = start; !lines.empty();) {
        if (trim(take_line(lines)) != "end_header") continue;
        check_element_counts(PlyReader(start, file_size));
        return;
    }
}

Asset load_ply(std::string_view bytes, FileSet& files) {
    PlyReader reader(bytes, bytes.size());
    Asset asset = PlyLoader(reader).load();
    Mesh& mesh = asset.meshes[0];
    if (!reader.texture_files().empty() && !mesh.uvs.empty())
        files.read_materials([&] { add_textures(asset, reader.texture_files(), files); });
    for (std::uint32_t& material : mesh.materials)
        material = material < asset.materials.size() ? material : 0;
    return asset;
}

}  // namespace raymill
