// Hands Python's calls to a device's thread, and waits for them without the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include "python/bindings/released_gil.h"
#include "python/device_thread.h"
#include "python/session.h"

namespace raymill {

namespace nb = nanobind;

// Waits without the GIL until `is_done`, which takes the longest time that it may wait. Returns
// false if a signal handler raised an exception first, as Ctrl-C does.
template <class IsDone>
bool wait_unless_signalled(const IsDone& is_done) {
    constexpr std::chrono::milliseconds kBetweenChecks(20);
    while (!(ReleasedGil(), is_done(kBetweenChecks))) {
        if (PyErr_CheckSignals() != 0) return false;
    }
    return true;
}

inline void run_on(DeviceThread& thread, const std::function<void()>& task) {
    std::future<void> result = thread.submit(task);
    const ReleasedGil release;
    result.get();
}

// Runs a Session on its device's thread, for any of Python's threads, one call at a time.
class SessionHandle {
  public:
    SessionHandle(std::shared_ptr<DeviceThread> thread, const SessionOptions& options)
        : thread_(std::move(thread)) {
        try {
            run([&] {
                state_->session = std::make_unique<Session>(options, state_->stop);
                description = json_text(state_->session->description());
                found_ = state_->session->take_warnings();
            });
        } catch (...) {
            close();
            throw;
        }
    }
    SessionHandle(const SessionHandle&) = delete;
    SessionHandle& operator=(const SessionHandle&) = delete;

    // NOLINTNEXTLINE(bugprone-exception-escape): close() throws only in a forked process
    ~SessionHandle() {
        if (thread_->is_forked()) {
            std::ignore = state_.release();  // Its loader processes and its GPU are the parent's.
        } else {
            thread_->submit([&] { state_->session.reset(); }).get();
        }
    }

    void close() {
        if (!thread_->is_forked()) run_on(*thread_, [&] { state_->session.reset(); });
    }

    template <class Work>
    void with_session(const Work& work) {
        run([&] {
            if (!state_->session) throw InputError("the renderer is closed");
            work(*state_->session);
            for (std::string& warning : state_->session->take_warnings())
                found_.push_back(std::move(warning));
        });
    }

    // Only a thread that holds the GIL touches `warnings`.
    std::string description;
    std::vector<std::string> warnings;

  private:
    struct State {
        std::timed_mutex mutex;
        std::atomic<bool> stop = false;
        std::unique_ptr<Session> session;
    };

    void run(const std::function<void()>& task) {
        thread_->require_own_process();
        std::unique_lock lock(state_->mutex, std::defer_lock);
        if (!lock.try_lock() &&
            !wait_unless_signalled([&](auto time) { return lock.try_lock_for(time); }))
            throw nb::python_error();
        std::future<void> result = thread_->submit(task);
        if (!wait_unless_signalled(
                [&](auto time) { return result.wait_for(time) == std::future_status::ready; })) {
            state_->stop = true;
            (ReleasedGil(), result.wait());
            state_->stop = false;
            throw nb::python_error();
        }
        std::ranges::move(std::exchange(found_, {}), std::back_inserter(warnings));
        result.get();
    }

    std::shared_ptr<DeviceThread> thread_;
    std::unique_ptr<State> state_ = std::make_unique<State>();
    std::vector<std::string> found_;  // the warnings of the call that is running
};

}  // namespace raymill
