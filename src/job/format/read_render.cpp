#include "job/format/read_render.h"

namespace raymill {
namespace {

void add_outputs(const Layer& layer, const std::vector<Json>& formats,
                 std::vector<Output>& outputs) {
    for (const Json& format : formats) {
        const auto index =
            std::ranges::find(kFileExtensions, format.get<std::string>()) - kFileExtensions.begin();
        outputs.push_back({layer.name, static_cast<FileFormat>(index), {layer}});
    }
}

std::vector<Output> separate_outputs(const JobNode& asked, const JobNode& render) {
    std::vector<Json> counts = render["noisy_spp"].distinct();
    std::sort(counts.begin(), counts.end());
    const std::vector<Json> just_exr = {Json("exr")};
    std::vector<Output> outputs;
    bool any_filtered = false;
    for (const PassInfo& info : kPasses) {
        const std::string name = info.name;
        const bool is_color = info.pass == PassType::color;
        std::vector<Json> formats = asked.has(name) ? asked[name].distinct() : std::vector<Json>{};
        if (is_color && asked.json().empty()) formats = just_exr;
        add_outputs({name, info.pass}, formats, outputs);
        if (is_color && render["denoise"].boolean())
            add_outputs({"color_denoised", info.pass, 0, true},
                        formats.empty() ? just_exr : formats, outputs);
        if (!info.is_filtered() || formats.empty()) continue;
        any_filtered = true;
        for (const Json& count : counts)
            add_outputs({name + '_' + count.dump() + "spp", info.pass, count}, formats, outputs);
    }
    if (asked.has(kAmodalOutput) && !asked[kAmodalOutput].json().empty())
        outputs.push_back({kAmodalOutput, FileFormat::json, {}});
    if (asked.has(kTracksOutput) && !asked[kTracksOutput].json().empty())
        outputs.push_back({kTracksOutput, FileFormat::npy, {}});
    if (outputs.empty()) asked.fail("asks for no file");
    if (!counts.empty() && !any_filtered)
        render["noisy_spp"].fail(R"(has no effect, because "outputs" has no filtered pass)");
    return outputs;
}

}  // namespace

RenderSettings read_render(const JobNode& render) {
    const auto count = [&](const char* key) {
        return static_cast<std::uint32_t>(render[key].integer());
    };
    RenderSettings settings{count("width"), count("height"), count("spp"), count("bounces"), {}};
    if (render.has("clamp")) settings.clamp = render["clamp"].number();
    settings.filter = render["filter"].choice<PixelFilter>({"box", "gaussian", "blackman_harris"});
    settings.tone_curve =
        render["tone_curve"].choice<ToneCurve>({"srgb", "reinhard", "aces", "pbr_neutral", "agx"});
    settings.label_opacity = render["label_opacity"].number();
    settings.tracks = count("tracks");
    settings.jpeg_quality = count("jpeg_quality");
    settings.exposure = render["exposure"].number();
    if (render.has("background")) settings.background = render["background"].vector();
    settings.depth_scale = render["depth_scale"].number();
    settings.exr_float = render["exr"]["precision"].text() == "float";
    settings.exr_compression = render["exr"]["compression"].choice<ExrCompression>(
        {"none", "rle", "zips", "zip", "piz", "dwaa", "dwab"});
    return settings;
}

std::optional<ClipSettings> read_time(const JobNode& job) {
    if (!job.has("time")) return std::nullopt;
    const JobNode time = job["time"];
    ClipSettings clip{time["steps"].integer(), time["fps"].number(), time["shutter"].number(), {}};
    if (time.has("only_step")) clip.only_step = time["only_step"].integer();
    if (clip.only_step >= clip.steps) time["only_step"].fail(R"(must be below "steps")");
    return clip;
}

std::vector<Output> read_outputs(const JobNode& job, const RenderSettings& render) {
    std::vector<Output> outputs = separate_outputs(job["outputs"], job["render"]);
    for (const char* name : {"flow", "flow_backward", kTracksOutput}) {
        if (!job.has("time") && std::ranges::count(outputs, name, &Output::name) > 0)
            job["outputs"][name].fail(
                R"(needs a clip; give the job a "time", such as {"steps": 24, "fps": 12})");
    }
    const JobNode exr = job["render"]["exr"];
    if (!exr["multichannel"].boolean()) return outputs;

    Output joined{"passes", FileFormat::exr, {}};
    for (const Output& output : outputs) {
        if (output.format != FileFormat::exr) continue;
        if (render.is_lossy() && !info_of(output.layers[0].pass).is_filtered()) {
            exr["compression"].fail("is lossy, and would spoil " + brief(output.name) +
                                    " in a multi-channel file");
        }
        joined.layers.push_back(output.layers[0]);
    }
    if (joined.layers.empty())
        exr["multichannel"].fail(R"(has no effect, because "outputs" has no "exr")");
    std::erase_if(outputs, [](const Output& output) { return output.format == FileFormat::exr; });
    outputs.insert(outputs.begin(), joined);
    return outputs;
}

}  // namespace raymill
