#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>

#include "schedule/messages.h"
#include "schedule/shard.h"

namespace raymill {

// The frames that one rank has been granted, and its side of the protocol with the dispatcher. A
// frame can be given back until a device starts it, so none is rendered twice. Any thread may call.
class WorkQueue {
  public:
    // However slowly the rank renders, it asks for more until it holds `lookahead` unstarted
    // frames.
    WorkQueue(Bundling bundling, std::size_t devices, std::uint64_t lookahead = 0)
        : bundling_(bundling), devices_(devices), lookahead_(lookahead) {}

    void apply(const Assignment& assignment);

    // Returns a status if there is news, or it is time to show that the rank is alive.
    std::optional<RankStatus> report(double now, bool is_urgent = false);

    // Returns early if there may be news.
    void wait_for_news(std::chrono::milliseconds most);

    // Returns the schedule index of the next frame to load. If `wait` is true, an empty result
    // means that the queue is closed.
    std::optional<std::uint64_t> next(bool wait = true);
    void close();

    // Returns false if the frame has been given back. Otherwise `end` must follow, and later
    // `finish`.
    bool start(std::uint64_t schedule_index);
    void end();
    void finish(const FrameSet& schedule_indices);

    // Returns the frames of this index's bundle that are granted and not finished.
    FrameSet bundle_of(std::uint64_t schedule_index);

  private:
    std::uint64_t wanted() const;
    bool is_idle() const { return unstarted_.empty() && on_devices_ < devices_; }
    bool has_news() const;
    FrameSet spare() const;

    Bundling bundling_;
    std::size_t devices_;
    std::uint64_t lookahead_;
    std::mutex mutex_;
    std::condition_variable granted_, changed_;
    FrameSet held_, unstarted_, unloaded_;  // each is a part of the one before
    std::size_t on_devices_ = 0;
    std::uint64_t last_started_ = -1;
    bool is_closed_ = false;

    RankStatus next_;
    bool has_asked_ = true;  // every rank gets its first frames unasked
    bool was_idle_ = true;
    bool owes_answer_ = false;
    double reported_at_ = 0;

    std::uint64_t last_grant_ = 0;
    std::uint64_t pace_ = 1;  // frames in the last whole second
    std::uint64_t started_lately_ = 0;
    double counted_from_ = 0;
};

}  // namespace raymill
