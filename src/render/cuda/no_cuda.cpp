// Takes the place of the CUDA back end in a build without it.
#include "base/error.h"
#include "render/renderer.h"

namespace raymill {
namespace {

constexpr const char* kCause =
    "this raymill was built without CUDA (put nvcc 12 or later on the PATH, delete the build "
    "folder and build again)";

}  // namespace

std::unique_ptr<Renderer> open_cuda_renderer(const CudaOptions& /*options*/) {
    throw RunError(kCause);
}

std::vector<CudaCard> list_cuda_cards() { throw RunError(kCause); }

}  // namespace raymill
