#include "render/denoiser.h"

#include <dlfcn.h>

#include <filesystem>

#include "base/error.h"
#include "base/parallel.h"
#include "render/render_buffers.h"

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

// Returns, for each pixel, the covered pixel that stands in for it. That is the pixel itself, or
// else its mirror image in the nearest edge. Copies of the edge itself would be streaks, which a
// denoiser takes for detail.
std::vector<std::size_t> stand_ins(const PassImage& color) {
    constexpr std::size_t kNone = -1;
    const std::size_t width = color.width;
    const auto is_covered = [&](std::size_t pixel) {
        return color.values<float>()[4 * pixel + 3] > 0;
    };
    std::vector<std::size_t> nearest(color.pixel_count(), kNone);
    std::vector<std::size_t> reached;
    for (std::size_t pixel = 0; pixel < nearest.size(); ++pixel) {
        if (is_covered(pixel)) nearest[pixel] = reached.emplace_back(pixel);
    }
    for (std::size_t i = 0; i < reached.size(); ++i) {
        const std::size_t pixel = reached[i];
        const std::size_t x = pixel % width;
        for (const std::size_t next : {x > 0 ? pixel - 1 : kNone, x + 1 < width ? pixel + 1 : kNone,
                                       pixel - width, pixel + width}) {
            if (next < nearest.size() && nearest[next] == kNone)
                nearest[reached.emplace_back(next)] = nearest[pixel];
        }
    }
    for (std::size_t pixel = 0; pixel < nearest.size(); ++pixel) {
        const std::size_t edge = nearest[pixel] == kNone ? pixel : nearest[pixel];
        const std::size_t x = 2 * (edge % width) - pixel % width;
        const std::size_t y = 2 * (edge / width) - pixel / width;
        nearest[pixel] =
            x < width && y < color.height && is_covered(y * width + x) ? y * width + x : edge;
    }
    return nearest;
}

// Returns the image as if its objects covered every pixel, so that transparent pixels do not darken
// their edges.
PassImage uncut(const PassImage& image, const PassImage& color,
                const std::vector<std::size_t>& sources) {
    PassImage whole = image;
    auto* next = reinterpret_cast<float*>(whole.bytes.data());
    for (const std::size_t source : sources) {
        const float alpha = color.values<float>()[4 * source + 3];
        for (std::size_t c = 0; c < image.channels; ++c)
            *next++ = alpha > 0 ? image.values<float>()[image.channels * source + c] / alpha : 0;
    }
    return whole;
}

}  // namespace

struct Denoiser::Library {
    void* handle = open_oidn();
    void* device = nullptr;
    void* filter = nullptr;

    // The arguments must have the types of the C interface.
    template <class Result = void, class... Arguments>
    Result call(const char* name, Arguments... arguments) const {
        void* function = dlsym(handle, name);
        if (function == nullptr) throw RunError(std::string("Open Image Denoise lacks ") + name);
        return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
    }

    void check() const {
        const char* message = nullptr;
        if (call<int>("oidnGetDeviceError", device, &message) != 0)
            throw RunError(std::string("Open Image Denoise failed: ") +
                           (message != nullptr ? message : "no cause given"));
    }

    void set_image(const char* name, const void* values, const PassImage& shape) const {
        call("oidnSetSharedFilterImage", filter, name, values, kOidnThreeFloats,
             std::size_t{shape.width}, std::size_t{shape.height}, std::size_t{0},
             shape.pixel_bytes(), std::size_t{0});
    }
};

Denoiser::Denoiser() : library_(std::make_unique<Library>()) {
    Library& oidn = *library_;
    oidn.device = oidn.call<void*>("oidnNewDevice", kOidnCpuDevice);
    oidn.check();
    oidn.call("oidnSetDeviceBool", oidn.device, "setAffinity",
              false);  // that is the launcher's to set
    oidn.call("oidnSetDeviceInt", oidn.device, "numThreads", static_cast<int>(allowed_cores()));
    oidn.call("oidnCommitDevice", oidn.device);
    oidn.filter = oidn.call<void*>("oidnNewFilter", oidn.device, "RT");
    oidn.check();
    oidn.call("oidnSetFilterBool", oidn.filter, "hdr", true);
}

Denoiser::~Denoiser() {
    for (const auto& [name, object] : {std::pair{"oidnReleaseFilter", library_->filter},
                                       {"oidnReleaseDevice", library_->device}}) {
        if (void* release = dlsym(library_->handle, name))
            reinterpret_cast<void (*)(void*)>(release)(object);
    }
}

std::vector<float> Denoiser::filter(const PassImage& color, const PassImage& albedo,
                                    const PassImage& normal) {
    std::vector<float> result(4 * color.pixel_count());
    const std::lock_guard lock(mutex_);
    const Library& oidn = *library_;
    oidn.set_image("color", color.bytes.data(), color);
    oidn.set_image("albedo", albedo.bytes.data(), albedo);
    oidn.set_image("normal", normal.bytes.data(), normal);
    oidn.set_image("output", result.data(), color);
    oidn.call("oidnCommitFilter", oidn.filter);
    oidn.call("oidnExecuteFilter", oidn.filter);
    oidn.check();
    return result;
}

std::vector<PassImage> Denoiser::denoise(const PassImage& color, const PassImage& albedo,
                                         const PassImage& normal, const DisplayTransform& display,
                                         std::span<const PassFormat> formats) {
    const std::vector<std::size_t> sources = stand_ins(color);
    const std::vector<float> smooth = filter(
        uncut(color, color, sources), uncut(albedo, color, sources), uncut(normal, color, sources));
    std::vector<PassImage> images = make_images(color.width, color.height, formats);
    const RenderBuffers render_buffers(display, formats, addresses_of(images));
    for (uint32_t pixel = 0; pixel < color.pixel_count(); ++pixel) {
        const float* noisy = color.values<float>() + std::size_t{4} * pixel;
        const float* facing = normal.values<float>() + std::size_t{3} * pixel;
        // The background has no noise to lose, and must not gain the objects' light.
        const bool is_background = facing[0] == 0 && facing[1] == 0 && facing[2] == 0;
        const float* rgb = is_background ? noisy : &smooth[std::size_t{4} * pixel];
        write_pass<PassType::color>(
            render_buffers.buffers, pixel,
            Vec4{maximum(Vec3{rgb[0], rgb[1], rgb[2]}, splat(0)) * (is_background ? 1 : noisy[3]),
                 noisy[3]});
    }
    return images;
}

}  // namespace raymill
