#include "frames/animation_names.h"

#include <fmt/format.h>

#include "base/json.h"

namespace raymill {

std::optional<std::string> check_animation(const ObjectDescription& object,
                                           const PreparedAsset& asset) {
    constexpr std::size_t kMostListed = 40;
    if (!object.animation) return std::nullopt;
    if (object.arrays)
        throw InputError(object.where + ".animation: cannot go with arrays for its mesh");
    if (asset.skeleton) return std::nullopt;
    const AnimationChoice& choice = *object.animation;
    const std::string lack =
        "has no animation " +
        (choice.name.empty() ? std::to_string(choice.index) : brief(choice.name));
    const InputFile& file = object.file.value();
    if (file.use != InputFile::Use::pinned) return lack + ", and so stands still";
    std::vector<std::string> known;
    for (std::size_t i = 0; i < std::min(asset.animations.size(), kMostListed); ++i)
        known.push_back(fmt::format("{} {}", i, brief(asset.animations[i].name)));
    if (asset.animations.size() > kMostListed)
        known.emplace_back("and more, which raymill inspect lists");
    throw InputError(fmt::format(
        "{}.animation: {} {}; {}", object.where, file.name, lack,
        known.empty() ? "it has none at all" : fmt::format("it has {}", fmt::join(known, ", "))));
}

}  // namespace raymill
