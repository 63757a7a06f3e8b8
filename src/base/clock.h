// Clocks, and a heartbeat that distinguishes slow work from stuck work.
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

    // Returns the elapsed seconds, and restarts the stopwatch.
    double lap() {
        const Clock::time_point before = std::exchange(start_, Clock::now());
        return std::chrono::duration<double>(start_ - before).count();
    }

  private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point start_ = Clock::now();
};

// Counts the seconds since its construction, and must be polled several times a second. A longer
// gap between polls counts as one second, so that no timeout expires while the whole job is
// suspended.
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

// Worker threads call beat() while they are busy, and one watchdog thread calls seconds_still().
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

    // Returns how long the workers have been busy without a beat.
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
