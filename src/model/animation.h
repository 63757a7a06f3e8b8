#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace raymill {

// One of a file's animations, as a job names it.
struct AnimationChoice {
    std::string name;  // empty if the index counts
    std::uint64_t index = 0;

    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 mistakes the comparisons with 0.
    auto operator<=>(const AnimationChoice&) const = default;
};

}  // namespace raymill
