#include "dataset/summary.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "dataset/layout.h"
#include "dataset/write/amodal_file.h"
#include "dataset/write/image_files.h"

namespace raymill {
namespace {

// A frame's record is stored twice: in a journal and in the manifest.
FileSize dataset_size(const Job& job, std::uint64_t frames) {
    const auto record =
        static_cast<double>(900 + 130 * job.outputs.size() + 400 * job.scene.objects.size());
    const double packing =
        job.frames_per_tar > 0 ? record + 1024 * static_cast<double>(job.outputs.size() + 2) : 0;
    FileSize size{1.5 * record + 0.75 * packing, 2 * record + packing};
    for (const Output& output : job.outputs) {
        const FileSize file = output.format == FileFormat::json ? estimate_amodal_size(job)
                                                                : estimate_size(output, job.render);
        size.typical += file.typical;
        size.most += file.most;
    }
    return {std::ceil(size.typical * static_cast<double>(frames)),
            std::ceil(size.most * static_cast<double>(frames))};
}

std::uint64_t file_count(const Job& job, std::uint64_t frames) {
    const std::uint64_t per_tar = Layout::of(job).frames_per_tar;
    return per_tar > 0 ? (frames + per_tar - 1) / per_tar : frames * job.outputs.size();
}

std::string bytes_text(double bytes) {
    std::string_view prefixes = "kMGTPE";
    for (bytes /= 1000; bytes >= 999.5 && prefixes.size() > 1; bytes /= 1000)
        prefixes.remove_prefix(1);
    return fmt::format("{:.{}f} {}B", bytes, bytes < 9.95 ? 1 : 0, prefixes[0]);
}

}  // namespace

std::string summary_json(const Job& job, std::uint64_t frames) {
    using Summary = nlohmann::ordered_json;
    Summary summary = {{"frames", frames},
                       {"variants", job.draws * job.variants_per_draw()},
                       {"views", job.view_count()},
                       {"draws", job.draws},
                       {"axes", Summary::object()}};
    if (job.time) summary["steps"] = job.frames_per_view();
    for (const Axis& axis : job.axes) summary["axes"][axis.name] = axis.size;
    for (const ViewSet& set : job.view_sets)
        summary["view_sets"].push_back(
            {{"name", set.name},
             {"split", set.split.empty() ? Summary() : Summary(set.split)},
             {"count", set.count}});
    summary["categories"] = Summary::array();
    for (const auto& category : job.categories) summary["categories"].push_back(category.second);
    for (const Output& output : job.outputs) summary["outputs"].push_back(output.key());
    const FileSize size = dataset_size(job, frames);
    const auto whole = [](double bytes) {
        return static_cast<std::uint64_t>(std::min(bytes, 0x1p63));
    };
    summary["files"] = file_count(job, frames);
    summary["bytes"] = {{"typical", whole(size.typical)}, {"uncompressed", whole(size.most)}};
    return summary.dump(2, ' ', false, Summary::error_handler_t::replace);
}

std::string summary_text(const Job& job, std::uint64_t frames) {
    std::string factors = job.draws > 1 ? count_of(job.draws, "draw") + " x " : "";
    for (const Axis& axis : job.axes) factors += fmt::format("{} {} x ", axis.size, axis.name);
    const FileSize size = dataset_size(job, frames);
    return fmt::format("{}{} ({}{}): {} of about {} in all, or {} uncompressed",
                       frames < job.frame_count() ? std::to_string(frames) + " of " : "",
                       count_of(job.frame_count(), "frame"), factors,
                       count_of(job.view_count(), "view") +
                           (job.time ? " x " + count_of(job.frames_per_view(), "step") : ""),
                       count_of(file_count(job, frames), "file"), bytes_text(size.typical),
                       bytes_text(size.most));
}

}  // namespace raymill
