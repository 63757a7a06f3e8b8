#include "dataset/journal/directory_scan.h"

#include <set>

#include "base/text.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

using Frames = std::span<const JournalIndex::Entry>;

// Visits the folders of the recorded frames, once for each output.
void for_each_frame_folder(
    const fs::path& dataset, const Layout& layout, const JournalIndex& index,
    const std::function<void(const fs::path&, const Output&, Frames)>& visit) {
    for (const Output& output : layout.outputs) {
        for (auto first = index.entries.begin(); first != index.entries.end();) {
            const auto end = std::partition_point(
                first, index.entries.end(), [&](const JournalIndex::Entry& entry) {
                    return entry.id / kFramesPerFolder == first->id / kFramesPerFolder;
                });
            visit(dataset / fs::path(frame_path(first->id, output)).parent_path(), output,
                  {first, end});
            first = end;
        }
    }
}

// Removes the temporaries in `folder` for which `is_stale` is true. The callback receives the
// number at the start of the final name, if there is one, and the temporary.
void sweep(const fs::path& folder,
           const std::function<bool(std::optional<std::uint64_t>, const Temporary&)>& is_stale) {
    for (const std::string& name : list_folder(folder)) {
        const std::optional<Temporary> temporary = parse_temporary(name);
        if (!temporary) continue;
        const std::string& final = temporary->final_name;
        if (is_stale(parse_number<std::uint64_t>(final.substr(0, final.find('.'))), *temporary))
            discard(folder / name);
    }
}

// Returns true if `worker` can no longer need its temporary for this frame. A worker that started
// after the frame failed may be retrying it.
bool is_settled(const JournalIndex& index, std::uint64_t id, const std::string& worker) {
    const JournalIndex::Entry* entry = index.find(id);
    return entry != nullptr && (entry->status == FrameStatus::ok ||
                                worker < index.journals[entry->journal].path.stem().string());
}

}  // namespace

std::vector<std::uint64_t> forget_missing_frames(const fs::path& dataset, const Layout& layout,
                                                 JournalIndex& index) {
    // The index has already checked the digest of each tar.
    if (layout.is_packed()) return {};
    std::set<std::uint64_t> missing;
    for_each_frame_folder(dataset, layout, index,
                          [&](const fs::path& folder, const Output& output, Frames frames) {
                              const std::vector<std::string> names = list_folder(folder);
                              for (const JournalIndex::Entry& frame : frames) {
                                  const std::string path = frame_path(frame.id, output);
                                  if (frame.status == FrameStatus::ok &&
                                      !std::binary_search(names.begin(), names.end(),
                                                          path.substr(path.rfind('/') + 1)))
                                      missing.insert(frame.id);
                              }
                          });
    std::erase_if(index.entries,
                  [&](const JournalIndex::Entry& entry) { return missing.contains(entry.id); });
    return {missing.begin(), missing.end()};
}

void remove_stale_temporaries(const fs::path& dataset, const Layout& layout,
                              const JournalIndex& index) {
    sweep(dataset, [&](auto /*number*/, const Temporary& temporary) {
        const std::string& final = temporary.final_name;
        if (final == kSharingToken) {
            // A live run needs its token for seconds.
            std::error_code gone;
            const fs::path token = temporary_path(dataset / final, temporary.worker);
            return fs::last_write_time(token, gone) + std::chrono::minutes(10) <
                   fs::file_time_type::clock::now();
        }
        return final == kHeaderFile ||
               (final.starts_with("manifest.") && final.ends_with(".jsonl"));
    });
    sweep(dataset / kListFolder, [&](auto /*number*/, const Temporary& temporary) {
        return fs::exists(dataset / kListFolder / temporary.final_name);
    });
    if (!layout.is_packed()) {
        for_each_frame_folder(
            dataset, layout, index,
            [&](const fs::path& folder, const Output& /*output*/, Frames /*frames*/) {
                sweep(folder, [&](auto id, const Temporary& temporary) {
                    return id && is_settled(index, *id, temporary.worker);
                });
            });
        return;
    }
    for (const std::string& folder : list_folder(dataset / kTarFolder)) {
        sweep(dataset / kTarFolder / folder, [&](auto tar, const Temporary& temporary) {
            if (!tar) return false;
            // A live process may have more draws than this layout, and so may still be filling the
            // last tar.
            for (std::uint64_t schedule_index = *tar * layout.frames_per_tar;
                 schedule_index < (*tar + 1) * layout.frames_per_tar; ++schedule_index) {
                if (schedule_index >= layout.frames)
                    return !index.journals.empty() &&
                           temporary.worker < index.journals.back().path.stem().string();
                if (!is_settled(index, layout.order.id_at(schedule_index), temporary.worker))
                    return false;
            }
            return true;
        });
    }
}

}  // namespace raymill
