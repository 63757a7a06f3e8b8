#pragma once

#include <fmt/core.h>

#include "base/parallel.h"
#include "export/format.h"

namespace raymill {

// A format that has one layout for the whole dataset. A variant may have a single view, so variants
// are written in batches, to keep the cores busy.
class BatchedFormat : public ExportFormat {
  public:
    using ExportFormat::ExportFormat;

    bool is_by_variant() const final { return false; }

    void write(const Views& views, const std::filesystem::path& folder) final {
        folder_ = folder;
        waiting_.push_back(views);
        waiting_frames_ += views.size();
        if (waiting_frames_ < kBatchFrames) return;
        write_batch(std::exchange(waiting_, {}));
        waiting_frames_ = 0;
    }

    void finish() final {
        write_batch(waiting_);
        close();
    }

  protected:
    const std::filesystem::path& folder() const { return folder_; }

    // Calls write(frame, index in the batch) for several frames at once. Passes each result to
    // take(frame, result), in order and on this thread.
    template <class Write, class Take>
    static void map_frames(const std::vector<Views>& batch, const Write& write, const Take& take) {
        std::vector<const StoredFrame*> frames;
        for (const Views& views : batch) {
            for (const StoredFrame& frame : views) frames.push_back(&frame);
        }
        for (std::size_t first = 0; first < frames.size(); first += 2 * kBatchFrames) {
            std::vector<decltype(write(*frames[0], 0))> results(
                std::min(2 * kBatchFrames, frames.size() - first));
            parallel_for(results.size(),
                         [&](std::size_t i) { results[i] = write(*frames[first + i], first + i); });
            for (std::size_t i = 0; i < results.size(); ++i) take(*frames[first + i], results[i]);
        }
    }

    // Returns a name for a frame's files. They go into one folder, as in COCO, unless the dataset
    // is much larger than COCO.
    std::string stem_of(const StoredFrame& frame) const {
        const std::string name = fmt::format("{:09}", frame.id);
        return source_.dataset.layout.frames <= 200'000
                   ? name
                   : fmt::format("{:05}/{}", frame.id / 10'000, name);
    }

  private:
    static constexpr std::size_t kBatchFrames = 256;

    // The batch may be empty.
    virtual void write_batch(const std::vector<Views>& batch) = 0;
    virtual void close() = 0;

    std::filesystem::path folder_;
    std::vector<Views> waiting_;
    std::size_t waiting_frames_ = 0;
};

}  // namespace raymill
