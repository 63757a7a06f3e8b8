#include "loader/part_slots.h"

#include <map>

namespace raymill {

std::vector<PreparedAsset::PartSlot> split_slots_by_part(PreparedMesh& mesh,
                                                         const std::vector<std::uint32_t>& parts) {
    std::vector<PreparedAsset::PartSlot> slots;
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> indices;
    mesh.materials.resize(mesh.triangles.size());
    for (std::size_t i = 0; i < parts.size(); ++i) {
        const auto [entry, is_new] =
            indices.try_emplace({parts[i], mesh.materials[i]}, slots.size());
        if (is_new) slots.push_back({parts[i], mesh.materials[i]});
        mesh.materials[i] = entry->second;
    }
    measure_materials(mesh);
    return slots;
}

}  // namespace raymill
