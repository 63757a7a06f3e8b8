#pragma once

#include "base/parallel.h"

namespace raymill {

// Calls `body` for each view of a call. A view takes some microseconds, so starting a thread pays
// only for many.
template <class Body>
void for_each_view(std::size_t count, const Body& body) {
    constexpr std::size_t kViewsPerTask = 32;
    parallel_for((count + kViewsPerTask - 1) / kViewsPerTask, [&](std::size_t task) {
        for (std::size_t i = task * kViewsPerTask; i < count && i < (task + 1) * kViewsPerTask; ++i)
            body(i);
    });
}

}  // namespace raymill
