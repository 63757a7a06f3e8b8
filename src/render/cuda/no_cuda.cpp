// Takes the place of the CUDA back end in a build without it.
#include "base/error.h"
#include "render/gpu_memory.h"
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

void* allocate_on_gpu(int /*ordinal*/, std::size_t /*bytes*/) { throw RunError(kCause); }
void free_on_gpu(int /*ordinal*/, void* /*memory*/) noexcept {}
void download_from_gpu(int /*ordinal*/, void* /*host*/, const void* /*memory*/,
                       std::size_t /*bytes*/) {
    throw RunError(kCause);
}
void wait_for_gpu(int /*ordinal*/, int /*next*/) { throw RunError(kCause); }

}  // namespace raymill
