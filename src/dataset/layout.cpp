#include "dataset/layout.h"

#include <fmt/core.h>

#include <chrono>
#include <random>

namespace raymill {
namespace {

constexpr std::string_view kTemporarySuffix = ".tmp";

}  // namespace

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

std::string final_name_of(const std::string& name) {
    if (!name.starts_with('.') || !name.ends_with(kTemporarySuffix)) return "";
    const std::string_view inner =
        std::string_view(name).substr(0, name.size() - kTemporarySuffix.size());
    const std::size_t end = inner.rfind('.');
    return end == std::string_view::npos || end == 0 ? "" : name.substr(1, end - 1);
}

}  // namespace raymill
