// Clocks, and telling work that is slow from work that is stuck.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <utility>

namespace raymill {

class Stopwatch {
  public:
    double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

    // The same, and it starts again.
    double lap() {
        const Clock::time_point before = std::exchange(start_, Clock::now());
        return std::chrono::duration<double>(start_ - before).count();
    }

  private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point start_ = Clock::now();
};

// Seconds since it was made, for a thread that asks several times a second. A longer gap counts as
// one second, so that no time limit runs out while a whole job is suspended.
class WakingClock {
  public:
    double now() {
        const auto before = last_;
        last_ = std::chrono::steady_clock::now();
        return seconds_ += std::min(std::chrono::duration<double>(last_ - before).count(), 1.0);
    }

  private:
    std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
    double seconds_ = 0;
};

// Workers beat it while they are busy, and one other thread watches.
class Heartbeat {
  public:
    class Busy {
      public:
        explicit Busy(Heartbeat& heartbeat) : heartbeat_(heartbeat) { ++heartbeat_.busy_; }
        Busy(const Busy&) = delete;
        Busy& operator=(const Busy&) = delete;
        ~Busy() {
            heartbeat_.beat();
            --heartbeat_.busy_;
        }

      private:
        Heartbeat& heartbeat_;
    };

    void beat() { ++beats_; }
    std::uint64_t beats() const { return beats_; }

    // For how long it has been busy without a beat.
    double seconds_still(double now) {
        if (busy_ == 0 || beats_ != beats_seen_) seen_at_ = now;
        beats_seen_ = beats_;
        return now - seen_at_;
    }

  private:
    std::atomic<int> busy_ = 0;
    std::atomic<std::uint64_t> beats_ = 1;
    std::uint64_t beats_seen_ = 0;
    double seen_at_ = 0;
};

}  // namespace raymill
