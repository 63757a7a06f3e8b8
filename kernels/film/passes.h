// The table of passes. The job's grammar, the files' formats and the kernels all follow from it.
#pragma once

#include "kernels/enums.h"

namespace raymill {

enum class PassType : std::uint8_t {
    color,
    albedo,
    roughness,
    metallic,
    normal_filtered,
    depth,
    distance,
    position,
    normal,
    uv,
    instance,
    category,
    normal_camera,
    nocs,
    part,
    diffuse,
    specular,
    emission,
    shading,
    flow,
    flow_backward,
};

// The stage that computes a pass. A frame runs only the stages that its passes need.
enum class PassStage : std::uint8_t {
    paths,     // The pass is the mean over whole paths.
    split,     // The pass is a share of those paths, by their first scattering.
    features,  // The pass is the mean over the first hits of those paths.
    labels,    // The pass comes from one ray through the centre of the pixel.
    flow,      // The pass follows that ray's point to another step of the clip.
};

// How the values of a pass become the integers of a PNG file.
enum class PngEncoding : std::uint8_t {
    none,       // The pass has no PNG form.
    display,    // 8 bits, through the exposure and the tone curve.
    srgb,       // 8 bits, through the sRGB curve.
    unit,       // 8 bits, linear from 0 to 1.
    direction,  // 8 bits, linear from -1 to 1.
    length,     // 16 bits, in steps of render.depth_scale.
    id,         // 16 bits, unchanged.
};

struct PassInfo {
    PassType pass;
    const char* name;
    std::uint8_t channels;
    PassStage stage;
    PngEncoding png;
    const char* meaning;

    constexpr bool is_filtered() const {
        return stage != PassStage::labels && stage != PassStage::flow;
    }
    constexpr bool has_png() const { return png != PngEncoding::none; }
    constexpr SampleType png_type() const {
        return png == PngEncoding::length || png == PngEncoding::id ? SampleType::word
                                                                    : SampleType::byte;
    }
};

// The rows are in the order of PassType, which is also the order of a frame's files.
// clang-format off
inline constexpr PassInfo kPasses[] = {
    {PassType::color, "color", 4, PassStage::paths, PngEncoding::display,
     "Radiance and alpha"},
    {PassType::albedo, "albedo", 3, PassStage::features, PngEncoding::srgb,
     "The first surface's base colour, filtered"},
    {PassType::roughness, "roughness", 1, PassStage::features, PngEncoding::unit,
     "The first surface's roughness, filtered"},
    {PassType::metallic, "metallic", 1, PassStage::features, PngEncoding::unit,
     "How metallic the first surface is, filtered"},
    {PassType::normal_filtered, "normal_filtered", 3, PassStage::features, PngEncoding::direction,
     "The world shading normal, filtered"},
    {PassType::depth, "depth", 1, PassStage::labels, PngEncoding::length,
     "z along the camera's axis"},
    {PassType::distance, "distance", 1, PassStage::labels, PngEncoding::length,
     "The length of the ray"},
    {PassType::position, "position", 3, PassStage::labels, PngEncoding::none,
     "The world point"},
    {PassType::normal, "normal", 3, PassStage::labels, PngEncoding::direction,
     "The world shading normal"},
    {PassType::uv, "uv", 3, PassStage::labels, PngEncoding::none,
     "The texture coordinate"},
    {PassType::instance, "instance", 1, PassStage::labels, PngEncoding::id,
     "The object's id, from 1"},
    {PassType::category, "category", 1, PassStage::labels, PngEncoding::id,
     "The class id, from 1"},
    {PassType::normal_camera, "normal_camera", 3, PassStage::labels, PngEncoding::direction,
     "The shading normal in the camera's OpenGL axes"},
    {PassType::nocs, "nocs", 3, PassStage::labels, PngEncoding::unit,
     "The point within the box of its object's file, from 0 to 1"},
    {PassType::part, "part", 1, PassStage::labels, PngEncoding::id,
     "The id of the part within its object, from 1"},
    {PassType::diffuse, "diffuse", 3, PassStage::split, PngEncoding::srgb,
     "The part of color whose first scattering is diffuse"},
    {PassType::specular, "specular", 3, PassStage::split, PngEncoding::srgb,
     "The part of color whose first scattering is of any other kind"},
    {PassType::emission, "emission", 3, PassStage::split, PngEncoding::srgb,
     "The part of color that comes straight from emitters and the sky"},
    {PassType::shading, "shading", 3, PassStage::split, PngEncoding::srgb,
     "diffuse as it would be with a white base colour at the first surface"},
    {PassType::flow, "flow", 3, PassStage::flow, PngEncoding::none,
     "Pixels right and down to where the point is one step later, and 1 if it is visible there"},
    {PassType::flow_backward, "flow_backward", 3, PassStage::flow, PngEncoding::none,
     "The same for one step earlier"},
};
// clang-format on

constexpr std::uint32_t kPassCount = sizeof(kPasses) / sizeof(PassInfo);

constexpr const PassInfo& info_of(PassType pass) {
    return kPasses[static_cast<std::uint8_t>(pass)];
}

static_assert(
    [] {
        for (const PassInfo& info : kPasses) {
            if (&info_of(info.pass) != &info) return false;
        }
        return true;
    }(),
    "The rows of kPasses must be in the order of PassType.");

// Device code cannot read kPasses, but it can read this constant.
template <PassType pass>
constexpr PngEncoding kPngEncodingOf = info_of(pass).png;

// The format of one image that a frame is rendered into.
struct PassFormat {
    PassType pass;
    SampleType type;
    std::uint8_t channels;  // Colour in three bytes is blended over the background.
    bool denoised = false;  // Only colour can be; see Renderer::why_no_denoiser.

    bool operator==(const PassFormat&) const = default;
};

}  // namespace raymill
