#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

namespace raymill {

// Releases the GIL for as long as it lives.
class ReleasedGil {
  public:
    ReleasedGil() = default;
    ReleasedGil(const ReleasedGil&) = delete;
    ReleasedGil& operator=(const ReleasedGil&) = delete;

    // Once Python is exiting, it ends a daemon thread that asks for the GIL by unwinding its stack,
    // which would abort the process here. The thread sleeps instead, as it does from Python 3.14.
    ~ReleasedGil() {
        try {
            PyEval_RestoreThread(state_);
        } catch (...) {
            for (;;) pause();
        }
    }

  private:
    PyThreadState* state_ = PyEval_SaveThread();
};

}  // namespace raymill
