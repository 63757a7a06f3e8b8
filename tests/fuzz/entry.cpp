// libFuzzer's entry points. Each program compiles this file with its own RAYMILL_FUZZ_TARGET.
#include <sched.h>

#include <cstdint>

#include "base/error.h"
#include "fuzz/targets.h"

// On one core, parallel_for starts no threads, which would take most of each run's time.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
    cpu_set_t cores{};
    CPU_SET(static_cast<std::size_t>(sched_getcpu()), &cores);
    sched_setaffinity(0, sizeof(cores), &cores);
    return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    try {
        raymill::fuzz::RAYMILL_FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
    } catch (const raymill::InputError& error) {
        raymill::fuzz::require(*error.what() != 0, "a refusal gives its cause");
    }
    return 0;
}
