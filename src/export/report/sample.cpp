#include "export/report/sample.h"

#include <fstream>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "dataset/journal/journal.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

// Parsing dominates the cost, so a record is parsed only if it is sampled or its text shows a
// problem.
class RecordSampler {
  public:
    RecordSampler(std::size_t most_frames, std::uint64_t frames_per_clip)
        : most_frames_(most_frames), frames_per_clip_(frames_per_clip) {}

    void take(std::string_view record) {
        const bool has_failed =
            record.substr(0, 4096).find(R"("status":"failed")") != std::string_view::npos;
        ++(has_failed ? sample_.failed : sample_.done);
        if (has_failed || record.rfind(R"("warnings":[])") == std::string_view::npos)
            note_problems(record, has_failed);
        if (has_failed) return;
        if (frames_per_clip_ > 1) note_step(record);
        // The records with the lowest hashes form a uniform sample, which no periodic pattern of
        // views or assets can bias.
        const std::uint64_t hash = hash_bytes(record.substr(0, record.find(',')));
        if (drawn_.size() == most_frames_ && hash > drawn_.rbegin()->first) return;
        drawn_.emplace(hash, record);
        if (drawn_.size() > most_frames_) drawn_.erase(std::prev(drawn_.end()));
    }

    // `share` is the fraction of the dataset's records that were passed to take().
    RecordSample finish(double share) {
        for (const auto& entry : drawn_) {
            if (StoredFrame frame = parse_frame(entry.second); !frame.error)
                sample_.frames.push_back(std::move(frame));
        }
        for (const auto& clip : clips_) {
            std::vector<StoredFrame>& frames = sample_.clips.emplace_back();
            for (const auto& step : clip.second) frames.push_back(parse_frame(step.second));
        }
        sample_.is_estimate = share < 1;
        sample_.has_all_problems = sample_.has_all_problems && share >= 1;
        for (std::uint64_t* count : {&sample_.done, &sample_.failed})
            *count = static_cast<std::uint64_t>(std::llround(static_cast<double>(*count) / share));
        return std::move(sample_);
    }

  private:
    static constexpr std::size_t kMostParsed = 20'000;
    static constexpr std::size_t kMostClips = 6, kMostStepsOfClip = 48;

    // A record starts with its id.
    void note_step(std::string_view record) {
        const std::size_t digits = record.find(':') + 1;
        const auto id =
            parse_number<std::uint64_t>(record.substr(digits, record.find(',') - digits));
        if (!id) return;
        const std::uint64_t hash = hash_bytes(std::to_string(*id / frames_per_clip_));
        if (clips_.size() == kMostClips && hash > clips_.rbegin()->first) return;
        std::map<std::uint64_t, std::string>& steps = clips_[hash];
        steps.emplace(*id, record);
        if (steps.size() > kMostStepsOfClip) steps.erase(std::prev(steps.end()));
        if (clips_.size() > kMostClips) clips_.erase(std::prev(clips_.end()));
    }

    void note_problems(std::string_view record, bool has_failed) {
        if (++(has_failed ? failures_parsed_ : warnings_parsed_) > kMostParsed) {
            sample_.has_all_problems = false;
            return;
        }
        const StoredFrame frame = parse_frame(record);
        if (frame.error) sample_.failures[*frame.error].append(frame.id, frame.id + 1);
        for (const std::string& warning : frame.warnings)
            sample_.warnings[warning].append(frame.id, frame.id + 1);
    }

    std::size_t most_frames_;
    std::uint64_t frames_per_clip_;
    RecordSample sample_;
    std::map<std::uint64_t, std::map<std::uint64_t, std::string>>
        clips_;  // by their hashes and ids
    std::map<std::uint64_t, std::string> drawn_;
    std::size_t failures_parsed_ = 0, warnings_parsed_ = 0;
};

// Compares modification times, since an exact answer would require reading every journal.
bool has_fresh_manifest(const StoredDataset& dataset) {
    fs::file_time_type merged = fs::file_time_type::max();
    for (const std::string& name : manifest_names(dataset.layout.frames)) {
        if (!fs::exists(dataset.folder / name)) return false;
        merged = std::min(merged, fs::last_write_time(dataset.folder / name));
    }
    return std::ranges::all_of(list_journals(dataset.folder), [&](const auto& journal) {
        return fs::last_write_time(journal.path) <= merged;
    });
}

// Passes the sampler every line that starts in the byte range [first, end).
void take_lines(const fs::path& path, std::uint64_t first, std::uint64_t end,
                RecordSampler& sampler) {
    std::ifstream file(path, std::ios::binary);
    std::string line;
    std::uint64_t at = first;
    if (first > 0 && std::getline(file.seekg(static_cast<std::streamoff>(first - 1)), line))
        at += line.size();
    for (; at < end && std::getline(file, line); at += line.size() + 1) sampler.take(line);
    if (!file && !file.eof()) throw InputError("cannot be read");
}

// Returns the fraction of the manifest that was read.
double take_manifests(const StoredDataset& dataset, std::uint64_t most_bytes,
                      RecordSampler& sampler) {
    const std::vector<std::string> names = manifest_names(dataset.layout.frames);
    std::uint64_t total = 0;
    for (const std::string& name : names) total += fs::file_size(dataset.folder / name);
    const std::uint64_t one_in = std::max<std::uint64_t>((total + most_bytes - 1) / most_bytes, 1);
    const std::uint64_t stretches = one_in == 1 ? 1 : 2048 / names.size() + 1;
    for (const std::string& name : names) {
        const fs::path path = dataset.folder / name;
        const std::uint64_t size = fs::file_size(path);
        for (std::uint64_t i = 0; i < stretches; ++i) {
            const std::uint64_t first = size * i / stretches;
            in_context(path.string(), [&] {
                take_lines(path, first, first + size / stretches / one_in, sampler);
            });
        }
    }
    return 1 / static_cast<double>(one_in);
}

}  // namespace

RecordSample sample_records(const StoredDataset& dataset, std::size_t most_frames,
                            std::uint64_t most_bytes) {
    RecordSampler sampler(most_frames, dataset.frames_per_clip());
    double share = 1;
    if (has_fresh_manifest(dataset)) {
        share = take_manifests(dataset, most_bytes, sampler);
    } else {
        const JournalIndex index = index_journals(dataset.folder, dataset.layout);
        read_records(index, index.entries,
                     [&](auto /*entries*/, const std::vector<std::string>& records) {
                         for (const std::string& record : records) sampler.take(record);
                     });
    }
    return in_context((dataset.folder / manifest_name(0)).string() + ": a line",
                      [&] { return sampler.finish(share); });
}

}  // namespace raymill
