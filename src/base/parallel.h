#pragma once

#include <cstddef>
#include <functional>

namespace raymill {

// Returns the number of cores that this process may run on. A launcher often allows far fewer than
// the machine has.
unsigned allowed_cores();

// Calls `body` for each index below `count`, on all allowed cores. If calls throw, the exception of
// the lowest index is passed on, so that the error reported does not depend on timing.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body);

// Works like parallel_for, but hands out indices in batches, for calls that are too short to
// schedule one by one.
template <class Body>
void parallel_for_each(std::size_t count, const Body& body) {
    constexpr std::size_t kBatch = 16384;
    parallel_for((count + kBatch - 1) / kBatch, [&](std::size_t batch) {
        for (std::size_t i = batch * kBatch; i < count && i < (batch + 1) * kBatch; ++i) body(i);
    });
}

}  // namespace raymill
