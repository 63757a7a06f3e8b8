#include "dataset/survey.h"

#include <set>

#include "dataset/disk.h"
#include "dataset/layout.h"

namespace raymill {
namespace fs = std::filesystem;

void survey_folders(const fs::path& dataset, const Job& job, const JournalIndex& index,
                    const FolderVisitor& visit) {
    for (const Output& output : job.outputs) {
        for (auto first = index.entries.begin(); first != index.entries.end();) {
            const auto end = std::partition_point(
                first, index.entries.end(), [&](const JournalIndex::Entry& entry) {
                    return entry.id / kFramesPerFolder == first->id / kFramesPerFolder;
                });
            const fs::path folder = dataset / fs::path(frame_path(first->id, output)).parent_path();
            visit({folder, list_folder(folder), output, {first, end}});
            first = end;
        }
    }
}

void forget_missing_frames(const fs::path& dataset, const Job& job, JournalIndex& index) {
    std::set<std::uint64_t> missing;
    survey_folders(dataset, job, index, [&](const ImageFolder& folder) {
        for (const JournalIndex::Entry& frame : folder.frames) {
            const std::string path = frame_path(frame.id, folder.output);
            if (frame.status == FrameStatus::ok &&
                !std::binary_search(folder.names.begin(), folder.names.end(),
                                    path.substr(path.rfind('/') + 1))) {
                missing.insert(frame.id);
            }
        }
    });
    std::erase_if(index.entries,
                  [&](const JournalIndex::Entry& entry) { return missing.contains(entry.id); });
}

}  // namespace raymill
