#include "export/format.h"

#include <fmt/core.h>

#include "base/error.h"

namespace raymill {

void ExportFormat::refuse(const StoredFrame& frame, const std::string& what,
                          const std::string& remedy) const {
    throw InputError(fmt::format("{}: frame {} has {}, which the {} format cannot express. {}",
                                 source_.dataset.folder.string(), frame.id, what,
                                 source_.options.format, remedy));
}

void ExportFormat::refuse_skew(const StoredFrame& frame) const {
    if (std::abs(frame.lens.skew / frame.lens.fy) * source_.dataset.render.height >
        kNegligiblePixels)
        refuse(frame, "skew", "Render with 0 for K[0][1]");
}

void ExportFormat::require_perspective(const StoredFrame& frame, const std::string& remedy) const {
    if (frame.lens.model == Projection::orthographic)
        refuse(frame, "an orthographic camera", remedy);
    if (frame.lens.model == Projection::equirectangular)
        refuse(frame, "an equirectangular camera", remedy);
    if (frame.lens.model == Projection::fisheye) refuse(frame, "a fisheye camera", remedy);
    refuse_skew(frame);
}

void ExportFormat::require_centred_pinhole(const StoredFrame& frame,
                                           const std::string& remedy) const {
    require_perspective(frame, remedy);
    const double half_width = source_.dataset.render.width / 2.0,
                 half_height = source_.dataset.render.height / 2.0;
    const Lens& lens = frame.lens;
    if (!lens.distortion.empty()) refuse(frame, "lens distortion", remedy);
    if (std::hypot(lens.cx - half_width, lens.cy - half_height) > kNegligiblePixels)
        refuse(frame, "a principal point off the centre", remedy);
    if (std::abs(lens.fy / lens.fx - 1) * half_height > kNegligiblePixels)
        refuse(frame, "different focal lengths in x and y", remedy);
}

double ExportFormat::horizontal_angle(const StoredFrame& frame) const {
    return 2 * std::atan(source_.dataset.render.width / (2 * frame.lens.fx));
}

void ExportFormat::add_time(const StoredFrame& frame, Json& entry) const {
    if (const std::optional<ClipSettings>& time = source_.dataset.time)
        entry["time"] = static_cast<double>(frame.step) /
                        static_cast<double>(std::max<std::uint64_t>(time->steps - 1, 1));
}

bool ExportFormat::is_plain_name(const std::string& name) {
    const auto is_odd = [](unsigned char c) { return c < ' ' || c == '/' || c == '\\'; };
    return !name.empty() && name.size() <= 200 && !name.starts_with('.') && !name.ends_with('.') &&
           std::ranges::none_of(name, is_odd);
}

void ExportFormat::require_plain_split(const StoredFrame& frame) const {
    if (!is_plain_name(frame.split))
        refuse(frame, "the split " + brief(frame.split),
               "Give the split a name that a folder can have");
}

std::map<std::string, std::vector<const StoredFrame*>> ExportFormat::by_split(
    const Views& views) const {
    std::map<std::string, std::vector<const StoredFrame*>> splits;
    for (const StoredFrame& frame : views) splits[frame.split].push_back(&frame);
    if (!splits.contains("train"))
        source_.warn(R"(a variant has no finished view in the split "train")");
    for (const char* stand_in : {"test", "val", "train"}) {
        if (!splits.contains(stand_in)) continue;
        for (const char* name : {"val", "test"}) {
            if (splits.emplace(name, splits.at(stand_in)).second)
                source_.warn(fmt::format(
                    R"(no finished view has the split "{}", so that split repeats "{}")", name,
                    stand_in));
        }
    }
    return splits;
}

}  // namespace raymill
