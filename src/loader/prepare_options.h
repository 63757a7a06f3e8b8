// What an object needs of its mesh. The cache keeps a copy of a file for each set of needs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/animation.h"
#include "model/material.h"

namespace raymill {

// What must be done to a face. An empty value leaves that to an earlier rule, or undone.
struct FaceNeeds {
    std::optional<bool> is_left_out;
    std::optional<bool> has_box_uvs;
    std::optional<bool> has_box_tangents;

    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 mistakes the comparisons with 0.
    auto operator<=>(const FaceNeeds&) const = default;
};

struct FaceRule {
    enum class Scope : std::uint8_t { material, part };

    Scope scope = Scope::part;
    std::string name;  // of one of the file's materials, or a pattern of parts
    FaceNeeds needs;

    // NOLINTNEXTLINE(modernize-use-nullptr)
    auto operator<=>(const FaceRule&) const = default;
};

struct PrepareOptions {
    bool smooth = false;   // if true, meshes without normals get smooth normals
    int tangent_set = -1;  // unless -1, meshes without tangents get them from this UV set
    bool parts = false;    // if true, each part gets material slots of its own

    std::vector<FaceRule> rules;

    // A box projection follows these two settings of the object.
    std::optional<bool> y_up;
    bool normalize = false;

    std::optional<AnimationChoice> animation;

    // NOLINTNEXTLINE(modernize-use-nullptr)
    auto operator<=>(const PrepareOptions&) const = default;
};

// Returns what the last of the matching rules ask for.
FaceNeeds needs_of_face(const std::vector<FaceRule>& rules, const std::string& material,
                        const std::string& part);

// Returns true if a job's name for a material is that of a file's own. The job's may have lost
// bytes that are not UTF-8, and a path reads glTF's "materials[0]" as "materials.0".
bool names_material(const std::string& given, const std::string& own);

// Returns the UV set of a material's normal map, or -1 if it has none that lies by the mesh's UVs.
int tangent_set_of(const MaterialSpec& material);

}  // namespace raymill
