#include "cli/version.h"

#include <fmt/core.h>

#include <stdexcept>

#include "base/text.h"
#include "base/version.h"
#include "cluster/communicator.h"
#include "render/denoiser.h"

namespace raymill {
namespace {

#ifdef __AVX2__
constexpr const char* kAvx2Build = "on; the processor must have AVX2 and FMA";
#else
constexpr const char* kAvx2Build = "off";
#endif

// Starts the denoiser as a job would, since an installed library may still fail to load.
std::string denoiser_state() {
    try {
        const Denoiser denoiser;
        return "Open Image Denoise 2, found";
    } catch (const std::runtime_error& error) {
        std::string_view cause = error.what();
        if (cause.find("not installed") != std::string_view::npos)
            return "not found; render.denoise needs Open Image Denoise 2 (see RAYMILL_OIDN)";
        return std::string(take_line(cause));
    }
}

}  // namespace

std::string version_text() {
    return fmt::format("raymill {}\nCUDA: {}\nMPI: {}\nDenoiser: {}\nAVX2: {}", kVersion,
                       kCudaBuild, describe_mpi_library(), denoiser_state(), kAvx2Build);
}

}  // namespace raymill
