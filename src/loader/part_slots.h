#pragma once

#include "loader/prepared_asset.h"

namespace raymill {

// Gives a mesh one material slot for each pair of a part and a material that it has, and returns
// those pairs. `parts` has an entry for each triangle.
std::vector<PreparedAsset::PartSlot> split_slots_by_part(PreparedMesh& mesh,
                                                         const std::vector<std::uint32_t>& parts);

}  // namespace raymill
