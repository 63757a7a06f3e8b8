#include "render/oidn_filter.h"

#include <dlfcn.h>

#include <filesystem>

#include "base/error.h"
#include "base/parallel.h"

namespace raymill {
namespace {

constexpr const char* kOidnFile = "libOpenImageDenoise.so.2";
constexpr int kOidnCpuDevice = 1;
constexpr int kOidnThreeFloats = 3;

std::vector<std::filesystem::path> places_of_oidn() {
    const auto below = [](const std::filesystem::path& prefix) {
        return prefix / "lib" / kOidnFile;
    };
    if (const char* prefix = std::getenv("RAYMILL_OIDN")) return {below(prefix)};
    std::error_code ignored;
    std::vector<std::filesystem::path> places = {
        below(std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path() / "oidn"),
        kOidnFile};
    if (const char* prefix = std::getenv("CONDA_PREFIX")) places.push_back(below(prefix));
    return places;
}

// The library loads its CPU module later, and would then say only that there is no such device.
void require_its_threads(const std::filesystem::path& folder) {
    const std::filesystem::path tbb = folder / "libtbb.so.12";
    if (folder.empty() || !std::filesystem::exists(tbb) || dlopen(tbb.c_str(), RTLD_NOW) != nullptr)
        return;
    throw InputError(std::string("Open Image Denoise cannot start: ") + dlerror() +
                     ". Use scripts/install-denoiser, or set LD_PRELOAD=" +
                     (folder / "libstdc++.so.6").string());
}

// The library is never unloaded, since its threads outlive a device.
void* open_oidn() {
    std::string causes;
    for (const std::filesystem::path& place : places_of_oidn()) {
        if (void* handle = dlopen(place.c_str(), RTLD_NOW | RTLD_LOCAL)) {
            require_its_threads(place.parent_path());
            return handle;
        }
        causes.append("\n  ").append(dlerror());
    }
    throw InputError(
        "needs Open Image Denoise 2, which is not installed. scripts/install-denoiser gets it from "
        "conda-forge (package openimagedenoise); or set RAYMILL_OIDN to the folder that holds its "
        "lib/. Tried:" +
        causes);
}

void* find_function(void* library, const char* name) {
    void* function = dlsym(library, name);
    if (function == nullptr) throw RunError(std::string("Open Image Denoise lacks ") + name);
    return function;
}

}  // namespace

// The arguments must have the types of the C interface.
template <class Result, class... Arguments>
Result OidnFilter::call(const char* name, Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(find_function(library_, name))(arguments...);
}

OidnFilter::Object OidnFilter::own(void* object, const char* release) const {
    return {object, reinterpret_cast<void (*)(void*)>(find_function(library_, release))};
}

void OidnFilter::check() const {
    const char* message = nullptr;
    if (call<int>("oidnGetDeviceError", device_.get(), &message) != 0)
        throw RunError(std::string("Open Image Denoise failed: ") +
                       (message != nullptr ? message : "no cause given"));
}

OidnFilter::OidnFilter() : library_(open_oidn()) {
    device_ = own(call<void*>("oidnNewDevice", kOidnCpuDevice), "oidnReleaseDevice");
    check();
    call("oidnSetDeviceBool", device_.get(), "setAffinity", false);  // The launcher sets that.
    call("oidnSetDeviceInt", device_.get(), "numThreads", static_cast<int>(allowed_cores()));
    make_filter();
}

OidnFilter::OidnFilter(int ordinal, void* stream) : library_(open_oidn()), is_on_gpu_(true) {
    device_ = own(call<void*>("oidnNewCUDADevice", &ordinal, &stream, 1), "oidnReleaseDevice");
    if (!device_) {
        call<int>("oidnGetDeviceError", device_.get(), nullptr);  // This clears the thread's error.
        throw RunError("this build of Open Image Denoise has no CUDA device");
    }
    make_filter();
    call("oidnSetFilterInt", filter_.get(), "maxMemoryMB", static_cast<int>(kGpuBytes >> 20));
}

void OidnFilter::make_filter() {
    call("oidnCommitDevice", device_.get());
    check();
    filter_ = own(call<void*>("oidnNewFilter", device_.get(), "RT"), "oidnReleaseFilter");
    check();
    call("oidnSetFilterBool", filter_.get(), "hdr", true);
}

void OidnFilter::run(const DenoiserArrays& arrays, std::uint32_t width, std::uint32_t height) {
    const decltype(committed_) wanted{arrays.color, width, height};
    if (committed_ != wanted) {
        for (const auto& [name, values] : {std::pair{"color", arrays.color},
                                           {"albedo", arrays.albedo},
                                           {"normal", arrays.normal},
                                           {"output", arrays.denoised}}) {
            call("oidnSetSharedFilterImage", filter_.get(), name, values, kOidnThreeFloats,
                 std::size_t{width}, std::size_t{height}, std::size_t{0}, sizeof(Vec3),
                 std::size_t{0});
        }
        call("oidnCommitFilter", filter_.get());
        check();
        committed_ = wanted;
    }
    call("oidnExecuteFilterAsync", filter_.get());
    if (!is_on_gpu_) call("oidnSyncDevice", device_.get());
    check();
}

}  // namespace raymill
