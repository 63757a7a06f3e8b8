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

void ExportFormat::require_perspective(const StoredFrame& frame) const {
    if (frame.lens.model == Projection::orthographic)
        refuse(frame, "an orthographic camera", "Use --format nerfstudio");
    if (frame.lens.model == Projection::equirectangular)
        refuse(frame, "an equirectangular camera", "Use --format nerfstudio");
    refuse_skew(frame);
}

void ExportFormat::require_plain_split(const StoredFrame& frame) const {
    const std::string& name = frame.split;
    const auto is_odd = [](unsigned char c) { return c < ' ' || c == '/' || c == '\\'; };
    if (name.empty() || name.size() > 200 || name.starts_with('.') || name.ends_with('.') ||
        std::ranges::any_of(name, is_odd))
        refuse(frame, "the split " + brief(name), "Give the split a name that a folder can have");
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
