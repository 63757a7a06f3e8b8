#include "export/clip_format.h"

#include <fmt/core.h>

#include "base/error.h"

namespace raymill {

ClipFormat::ClipFormat(const ExportSource& source, const ExportNeeds& needs)
    : ExportFormat(source) {
    if (source.dataset.frames_per_clip() < 2)
        throw InputError(fmt::format(
            R"({}: the {} format needs clips. Render to another folder, with a "time" of two or more steps)",
            source.dataset.folder.string(), source.options.format));
    source.require(needs);
}

std::vector<ClipFormat::Clip> ClipFormat::whole_clips(const Views& views) const {
    const std::size_t steps = source_.dataset.frames_per_clip();
    std::vector<Clip> clips;
    for (std::size_t i = 0; i + steps <= views.size(); ++i) {
        if (views[i].step == 0 && views[i + steps - 1].id == views[i].id + steps - 1)
            clips.emplace_back(&views[i], steps);
    }
    return clips;
}

void ClipFormat::write(const Views& views, const std::filesystem::path& folder) {
    std::size_t left_out = views.size();
    for (const Clip clip : whole_clips(views)) {
        write_clip(clip, fmt::format("{:06}_{:03}", clip[0].variant, clip[0].view), folder);
        left_out -= clip.size();
    }
    if (left_out == 0) return;
    source_.warn("the clips that lack some of their steps are left out");
    source_.leave_out(left_out);
}

}  // namespace raymill
