// Telling work that is slow from work that is stuck.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>

namespace raymill {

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
class Pulse {
  public:
    class Busy {
      public:
        explicit Busy(Pulse& pulse) : pulse_(pulse) { ++pulse_.busy_; }
        Busy(const Busy&) = delete;
        Busy& operator=(const Busy&) = delete;
        ~Busy() {
            pulse_.beat();
            --pulse_.busy_;
        }

      private:
        Pulse& pulse_;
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
