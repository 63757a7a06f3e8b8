#include "assets/obj/obj.h"

#include <fmt/core.h>

#include <set>
#include <unordered_map>

#include "assets/obj/mtl.h"
#include "assets/obj/statements.h"
#include "assets/parts.h"
#include "assets/polygon.h"
#include "base/error.h"
#include "base/file.h"

namespace raymill {
namespace {

// A corner holds the indices of a position, a texture coordinate and a normal. Each counts from 1,
// and is 0 if absent.
using Corner = std::array<std::uint32_t, 3>;

struct CornerHash {
    std::size_t operator()(const Corner& corner) const {
        return hash_bytes({reinterpret_cast<const char*>(corner.data()), sizeof(corner)});
    }
};

class ObjLoader {
  public:
    ObjLoader(std::string_view text, FileSet& files)
        : text_(text), statement_(text), files_(files) {}

    Asset load() {
        while (statement_.next()) read_statement();
        if (positions_.empty() && polygons_.empty())
            refuse_other_text(text_, "OBJ", {"o", "g", "s", "vt", "vn", "mtllib", "usemtl"});
        Asset asset;
        asset.meshes.push_back(build_mesh());
        asset.placements.emplace_back();
        asset.part_names = std::move(part_names_);
        if (skipped_ > 0)
            asset.warn("skipped " + count_of(skipped_, "statement") +
                       " of points, lines or curves");
        if (polygons_.empty()) return asset;
        files_.read_materials([&] {
            MaterialLibrary library(files_, asset);
            for (const std::string& names : libraries_) library.load(names);
            library.resolve(material_names_, !colors_.empty());
        });
        return asset;
    }

  private:
    struct Polygon {
        std::uint32_t size;
        std::uint32_t material;
        std::uint32_t smoothing_group;
        std::uint32_t part;
        std::size_t line;
    };

    [[noreturn]] void fail(const std::string& cause) const {
        throw InputError(fmt::format("line {}: {}", statement_.line_number(), cause));
    }

    void read_statement() {
        const std::string_view keyword = statement_.keyword();
        if (keyword == "v") {
            read_position();
        } else if (keyword == "vt") {
            read_numbers(1);
            uvs_.push_back(flipped_uv(numbers_[0], numbers_.size() > 1 ? numbers_[1] : 0));
        } else if (keyword == "vn") {
            read_numbers(3);
            normals_.push_back({numbers_[0], numbers_[1], numbers_[2]});
        } else if (keyword == "f" || keyword == "fo") {
            read_face();
        } else if (keyword == "usemtl") {
            material_name_ = statement_.rest();
            material_.reset();
        } else if (keyword == "o" || keyword == "g") {
            read_group(keyword == "o");
        } else if (keyword == "s") {
            read_smoothing_group();
        } else if (keyword == "mtllib") {
            libraries_.emplace(statement_.rest());
        } else if (keyword == "p" || keyword == "l" || keyword == "curv" || keyword == "surf") {
            ++skipped_;
        }
    }

    void read_numbers(std::size_t fewest) {
        numbers_.clear();
        // This does not use values(), because a '#' within a word may be part of a coordinate.
        std::string_view words = statement_.rest();
        for (auto word = take_word(words); !word.empty() && !word.starts_with('#');
             word = take_word(words)) {
            const auto number = parse_coordinate(word);
            if (!number) fail("has " + excerpt(word) + " where a number should be");
            numbers_.push_back(*number);
        }
        if (numbers_.size() < fewest)
            fail(fmt::format("needs {}; is the file truncated?", count_of(fewest, "number")));
    }

    void read_position() {
        read_numbers(3);
        check_count(positions_.size() + 1, kMaxVertices, "vertices");
        positions_.push_back({numbers_[0], numbers_[1], numbers_[2]});
        if (numbers_.size() < 6) return;
        colors_.resize(positions_.size(), {NAN, NAN, NAN});
        colors_.back() = {numbers_[3], numbers_[4], numbers_[5]};
        if (largest(colors_.back()) >= 2) color_scale_ = 1.0 / 255;
    }

    // Some exporters name the group before its object, so an object ends only a group with faces.
    void read_group(bool is_object) {
        const std::string name(trim(statement_.rest()));
        if (is_object) object_name_ = name;
        if (!is_object || part_) group_name_ = is_object || name == kDefaultPartName ? "" : name;
        part_.reset();
    }

    std::uint32_t current_part() {
        if (part_) return *part_;
        const auto [entry, is_new] =
            part_indices_.try_emplace({object_name_, group_name_}, part_names_.size());
        const std::string& name = group_name_.empty() ? object_name_ : group_name_;
        if (is_new) part_names_.push_back(name.empty() ? kDefaultPartName : name);
        return part_.emplace(entry->second);
    }

    // Smoothing groups are numbered in the order of their first use, since some files say "s on".
    void read_smoothing_group() {
        const std::string name = lowercase(trim(statement_.values()));
        const bool is_off = name.empty() || name == "off" || name == "0";
        smoothing_group_ =
            is_off
                ? 0
                : smoothing_groups_.try_emplace(name, smoothing_groups_.size() + 1).first->second;
    }

    // A negative index counts back from the latest entry. A positive index may name a later line.
    std::uint32_t read_index(std::string_view text, std::size_t count) const {
        if (text.empty()) return 0;
        const auto index = parse_number<std::int32_t>(text);
        if (!index) fail("has " + excerpt(text) + " where an index should be");
        const std::int64_t resolved =
            *index < 0 ? static_cast<std::int64_t>(count) + *index + 1 : *index;
        if (*index < 0 && resolved < 1)
            fail(fmt::format("the index {} reaches back before the first entry", *index));
        return static_cast<std::uint32_t>(resolved);
    }

    void read_face() {
        std::string_view words = statement_.values();
        std::uint32_t size = 0;
        for (auto word = take_word(words); !word.empty(); word = take_word(words), ++size) {
            const auto take_part = [&word] {
                const std::string_view part = word.substr(0, word.find('/'));
                word.remove_prefix(std::min(word.size(), part.size() + 1));
                return part;
            };
            corners_.push_back({read_index(take_part(), positions_.size()),
                                read_index(take_part(), uvs_.size()),
                                read_index(take_part(), normals_.size())});
        }
        if (size < 3 && statement_.is_unfinished()) fail("is truncated within a face");
        if (size < 3) ++skipped_;
        if (!material_) {
            const auto [entry, is_new] =
                material_indices_.try_emplace(material_name_, material_names_.size());
            if (is_new) material_names_.push_back(material_name_);
            material_ = entry->second;
        }
        polygons_.push_back(
            {size, *material_, smoothing_group_, current_part(), statement_.line_number()});
    }

    void add_vertex(Mesh& mesh, const Corner& corner, std::size_t line) const {
        const auto check = [line](std::size_t index, std::size_t count, const char* what) {
            if (index <= count) return;
            throw InputError(fmt::format("line {}: the face uses {} {}, but there are only {}",
                                         line, what, index, count));
        };
        if (corner[0] == 0)
            throw InputError(fmt::format("line {}: vertices count from 1, not 0", line));
        check(corner[0], positions_.size(), "vertex");
        mesh.positions.push_back(positions_[corner[0] - 1]);
        if (!colors_.empty()) {
            const bool has_color = corner[0] <= colors_.size() && is_finite(colors_[corner[0] - 1]);
            mesh.colors.push_back(has_color ? linear_color(colors_[corner[0] - 1] * color_scale_)
                                            : Float4{1, 1, 1, 1});
        }
        // Some exporters write these indices into a file that has no such lines at all.
        if (!uvs_.empty()) {
            check(corner[1], uvs_.size(), "texture coordinate");
            mesh.uvs.push_back(corner[1] > 0 ? uvs_[corner[1] - 1] : Float4{});
        }
        if (!normals_.empty()) {
            check(corner[2], normals_.size(), "normal");
            mesh.normals.push_back(corner[2] > 0 ? normals_[corner[2] - 1] : Double3{});
        }
    }

    Mesh build_mesh() const {
        Mesh mesh;
        std::unordered_map<Corner, std::uint32_t, CornerHash> vertices(positions_.size());
        std::vector<std::uint32_t> indices;
        auto corner = corners_.begin();
        for (const Polygon& polygon : polygons_) {
            indices.clear();
            for (std::uint32_t i = 0; i < polygon.size; ++i, ++corner) {
                const auto [entry, is_new] = vertices.try_emplace(*corner, mesh.positions.size());
                if (is_new) add_vertex(mesh, *corner, polygon.line);
                indices.push_back(entry->second);
            }
            add_polygon(mesh, indices);
            mesh.materials.resize(mesh.faces.size(), polygon.material);
            if (part_names_.size() > 1) mesh.parts.resize(mesh.faces.size(), polygon.part);
            if (normals_.empty() && !smoothing_groups_.empty())
                mesh.smoothing_groups.resize(mesh.faces.size(), polygon.smoothing_group);
        }
        return mesh;
    }

    std::string_view text_;
    Statements statement_;
    FileSet& files_;
    std::vector<double> numbers_;
    std::vector<Double3> positions_, normals_, colors_;
    double color_scale_ = 1;
    std::vector<Float4> uvs_;
    std::vector<Corner> corners_;  // the corners of all polygons, one after another
    std::vector<Polygon> polygons_;
    std::set<std::string> libraries_;
    std::string material_name_;
    std::optional<std::uint32_t> material_;  // the current material, once a face has used it
    std::vector<std::string> material_names_;
    std::map<std::string, std::uint32_t> material_indices_;
    std::uint32_t smoothing_group_ = 0;
    std::map<std::string, std::uint32_t> smoothing_groups_;
    std::string object_name_, group_name_;
    std::optional<std::uint32_t> part_;  // the current part, once a face has used it
    std::vector<std::string> part_names_;
    std::map<std::pair<std::string, std::string>, std::uint32_t> part_indices_;
    std::uint64_t skipped_ = 0;
};

}  // namespace

Asset load_obj(std::string_view text, FileSet& files) { return ObjLoader(text, files).load(); }

}  // namespace raymill
