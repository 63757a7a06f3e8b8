#include "pipeline/optional_files.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "frames/frame_loader.h"
#include "job/sampling/compiled_job.h"

namespace raymill {

std::vector<JournalIndex::Entry> frames_with_optional_objects(const Job& job,
                                                              const JournalIndex& index) {
    constexpr std::size_t kMostObjectsPlanned = 200'000;
    std::vector<JournalIndex::Entry> frames;
    if (index.entries.empty()) return frames;
    const std::size_t objects = job.compiled->checked["scene"]["objects"].size();
    std::set<std::uint32_t> seen;
    for (const PlacedObject& object : job.scene.objects) seen.insert(object.description->id);

    Planner planner(job);
    std::size_t planned = 0;
    std::optional<std::uint64_t> last_variant;
    for (const JournalIndex::Entry& entry : index.entries) {
        if (seen.size() >= objects || planned > kMostObjectsPlanned ||
            entry.id >= job.frame_count())
            break;
        const std::uint64_t variant = entry.id / job.frames_per_variant();
        if (entry.status != FrameStatus::ok || std::exchange(last_variant, variant) == variant)
            continue;
        planned += objects;
        const std::shared_ptr<const SceneDescription> scene = planner.plan(entry.id).scene;
        if (!scene) continue;
        const std::size_t seen_before = seen.size();
        for (const PlacedObject& object : scene->objects) seen.insert(object.description->id);
        if (seen.size() > seen_before) frames.push_back(entry);
    }
    return frames;
}

void require_same_optional_files(const Job& job, AssetCache& cache, const JournalIndex& index,
                                 std::span<const JournalIndex::Entry> frames) {
    if (frames.empty()) return;
    FrameLoader loader(job, cache, FrameLoader::Purpose::render);
    const auto compare = [&](std::uint64_t id, const Json& recorded) {
        const FrameTask task = loader.load(id);
        for (const ListedInput& input : task.scene.record->files->listed) {
            if (input.pinned_key.empty() || !recorded.contains(input.name) ||
                recorded[input.name] == checksum_text(input.hash))
                continue;
            throw InputError(fmt::format(
                "the folder holds a different job: the file that {} names has other contents than "
                "frame {} shows. Render to another folder",
                input.pinned_key, id));
        }
    };
    read_records(index, frames, [&](auto entries, const std::vector<std::string>& records) {
        for (std::size_t i = 0; i < entries.size(); ++i)
            compare(entries[i].id, Json::parse(records[i]).value("inputs", Json::object()));
    });
}

}  // namespace raymill
