#pragma once

#include "python/array_store.h"
#include "python/entry_overlay.h"

namespace raymill {

// A caller's values for one scene, sorted by the entries that they change.
struct GivenValues {
    // Takes the arrays in, and numbers the parameters. Throws an InputError that names the key.
    GivenValues(const CallerValues& values, ArrayStore& store);

    std::map<KeyPath, GivenEntry> entries;
    std::uint32_t last_parameter = 0;
};

}  // namespace raymill
