#include "assets/parts.h"

#include "base/json.h"

namespace raymill {

void number_parts(Asset& asset) {
    std::vector<std::string>& names = asset.part_names;
    if (names.empty()) names = {kDefaultPartName};
    std::vector<bool> is_used(names.size());
    for (const Placement& placement : asset.placements) {
        const Mesh& mesh = asset.meshes[placement.mesh];
        if (mesh.parts.empty() && !mesh.faces.empty()) is_used[placement.part] = true;
        for (const std::uint32_t part : mesh.parts) is_used[part] = true;
    }
    std::vector<std::uint32_t> order;
    for (std::uint32_t i = 0; i < names.size(); ++i) {
        // A job and a manifest can hold only UTF-8.
        names[i] = Json::parse(json_text(names[i]));
        if (is_used[i]) order.push_back(i);
    }
    std::ranges::stable_sort(order, {},
                             [&](std::uint32_t i) -> std::string_view { return names[i]; });

    std::vector<std::uint32_t> indices(names.size());
    std::vector<std::string> sorted;
    for (const std::uint32_t part : order) {
        indices[part] = static_cast<std::uint32_t>(sorted.size());
        sorted.push_back(std::move(names[part]));
    }
    names = std::move(sorted);
    for (Placement& placement : asset.placements) placement.part = indices[placement.part];
    for (Mesh& mesh : asset.meshes) {
        for (std::uint32_t& part : mesh.parts) part = indices[part];
    }
}

void append_with_parts(Mesh& whole, const Mesh& mesh, const Placement& placement) {
    whole.append(mesh, placement.transform);
    if (mesh.parts.empty()) {
        whole.parts.resize(whole.faces.size() - mesh.faces.size());
        whole.parts.resize(whole.faces.size(), placement.part);
    }
}

// fnmatch would take brackets and backslashes for syntax, and its `?` is one byte in the C locale.
bool matches_part(const std::string& pattern, const std::string& name) {
    const auto after_character = [&](std::size_t i) {
        for (++i; i < name.size() && (name[i] & 0xc0) == 0x80;) ++i;
        return i;
    };
    std::size_t next = 0;
    std::optional<std::pair<std::size_t, std::size_t>> after_star;  // in the pattern and the name
    for (std::size_t at = 0; at < name.size();) {
        const bool has_more = next < pattern.size();
        if (has_more && pattern[next] == '*') {
            after_star = {++next, at};
        } else if (has_more && (pattern[next] == '?' || pattern[next] == name[at])) {
            at = pattern[next++] == '?' ? after_character(at) : at + 1;
        } else if (after_star) {
            next = after_star->first;
            at = after_star->second = after_character(after_star->second);
        } else {
            return false;
        }
    }
    return pattern.find_first_not_of('*', next) == std::string::npos;
}

}  // namespace raymill
