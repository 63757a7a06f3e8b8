// A stand-in for Open Image Denoise, which has a CUDA device if FAKE_OIDN_CUDA is set. Its filter
// mixes each pixel's inputs with those of the pixel half an image away, so every input shows.
#include <cstdlib>
#include <map>
#include <string>

namespace {

struct Filter {
    std::map<std::string, float*> images;
    std::size_t values = 0;
};

int device = 0;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): these are the library's names.
extern "C" {

void* oidnNewDevice(int /*type*/) { return &device; }
void* oidnNewCUDADevice(const int* /*ordinals*/, void* const* /*streams*/, int /*count*/) {
    return std::getenv("FAKE_OIDN_CUDA") != nullptr ? &device : nullptr;
}
int oidnGetDeviceError(void* /*device*/, const char** /*message*/) { return 0; }
void oidnSetDeviceBool(void* /*device*/, const char* /*name*/, bool /*value*/) {}
void oidnSetDeviceInt(void* /*device*/, const char* /*name*/, int /*value*/) {}
void oidnCommitDevice(void* /*device*/) {}
void oidnSyncDevice(void* /*device*/) {}
void oidnReleaseDevice(void* /*device*/) {}

Filter* oidnNewFilter(void* /*device*/, const char* /*type*/) { return new Filter; }
void oidnSetFilterBool(Filter* /*filter*/, const char* /*name*/, bool /*value*/) {}
void oidnSetFilterInt(Filter* /*filter*/, const char* /*name*/, int /*value*/) {}
void oidnCommitFilter(Filter* /*filter*/) {}
void oidnReleaseFilter(Filter* filter) { delete filter; }

void oidnSetSharedFilterImage(Filter* filter, const char* name, float* values, int /*format*/,
                              std::size_t width, std::size_t height, std::size_t /*offset*/,
                              std::size_t /*pixel_stride*/, std::size_t /*row_stride*/) {
    filter->images[name] = values;
    filter->values = 3 * width * height;
}

void oidnExecuteFilterAsync(Filter* filter) {
    auto& images = filter->images;
    for (std::size_t i = 0; i < filter->values; ++i) {
        const std::size_t other = (i + filter->values / 2) % filter->values;
        images["output"][i] = images["color"][i] + images["color"][other] +
                              images["albedo"][other] + images["normal"][i];
    }
}
}
// NOLINTEND(readability-identifier-naming)
