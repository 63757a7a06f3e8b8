// Matches an object's `parts` with the parts of its mesh.
#pragma once

#include "dataset/write/record.h"
#include "loader/prepared_asset.h"

namespace raymill {

struct MatchedParts {
    // For each part of the mesh, these are the indices of its edits, in their order. The list is
    // empty if the object has no edits.
    std::vector<std::vector<std::size_t>> edits;
    std::shared_ptr<const std::vector<PartLabel>> labels;  // null unless the parts are numbered
    std::vector<std::string> warnings;
};

// Throws an InputError for a name that matches no part. If a parameter names the object's file,
// other files may have that part, so there is only a warning.
MatchedParts match_parts(const ObjectDescription& object, const PreparedAsset& asset);

}  // namespace raymill
