#include "dataset/layout.h"

#include <fmt/core.h>

#include <chrono>
#include <random>

namespace raymill {
namespace {

constexpr std::string_view kTemporarySuffix = ".tmp";

}  // namespace

Layout Layout::of(const Job& job) {
    Layout layout{job.frame_count(), job.outputs, {}, job.frames_per_tar, job.frames_per_view()};
    if (layout.frames_per_clip <= layout.frames_per_tar)
        layout.frames_per_tar -= layout.frames_per_tar % layout.frames_per_clip;
    if (!job.file_axis) return layout;
    // Adding draws must not move a frame to another tar, so a packed dataset is ordered within each
    // draw.
    layout.order = {job.stride_of(*job.file_axis), job.axes[*job.file_axis].size,
                    layout.frames / (layout.is_packed() ? job.draws : 1)};
    const std::uint64_t each = layout.order.frames_per_asset();
    if (each <= layout.frames_per_tar) layout.frames_per_tar -= layout.frames_per_tar % each;
    return layout;
}

std::string tar_path(std::uint64_t tar) {
    return fmt::format("{}/{:03}/{:06}.tar", kTarFolder, tar / kFramesPerFolder, tar);
}

std::string member_name(std::uint64_t id, std::string_view suffix) {
    return fmt::format("{:09}.{}", id, suffix);
}

std::string frame_path(std::uint64_t id, const Output& output) {
    return fmt::format("{}/{:03}/{:03}/{:09}.{}", output.name, id / 1'000'000,
                       id / kFramesPerFolder % 1000, id, output.extension());
}

std::string manifest_name(std::uint64_t part) {
    return part == 0 ? "manifest.jsonl" : fmt::format("manifest.{}.jsonl", part);
}

std::vector<std::string> manifest_names(std::uint64_t frame_count) {
    std::vector<std::string> names;
    while (names.size() * kFramesPerManifest < frame_count) {
        names.push_back(manifest_name(names.size()));
    }
    return names;
}

std::string new_worker_id() {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    std::random_device random;
    return fmt::format("{:011x}-{:08x}{:08x}",
                       std::chrono::duration_cast<std::chrono::milliseconds>(now).count(), random(),
                       random());
}

std::filesystem::path temporary_path(const std::filesystem::path& final,
                                     const std::string& worker) {
    return final.parent_path() /
           fmt::format(".{}.{}{}", final.filename().string(), worker, kTemporarySuffix);
}

std::optional<Temporary> parse_temporary(const std::string& name) {
    if (!name.starts_with('.') || !name.ends_with(kTemporarySuffix)) return std::nullopt;
    const std::string_view inner =
        std::string_view(name).substr(0, name.size() - kTemporarySuffix.size());
    const std::size_t end = inner.rfind('.');
    if (end == 0) return std::nullopt;
    return Temporary{name.substr(1, end - 1), std::string(inner.substr(end + 1))};
}

}  // namespace raymill
