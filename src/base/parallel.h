#pragma once

#include <cstddef>
#include <functional>

namespace raymill {

// The cores that this process may run on. A launcher often allows far fewer than the machine has.
unsigned allowed_cores();

// Calls `body` for each index below `count`, on all allowed cores. If calls throw, the exception of
// the lowest index is passed on, so that the error reported does not depend on timing.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body);

}  // namespace raymill
