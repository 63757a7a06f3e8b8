#pragma once

namespace raymill {

// Names a stretch of one thread's time as an NVTX range, which Nsight Systems shows. Without a
// profiler it costs a few nanoseconds, and in a build without CUDA it does nothing.
class ProfileRange {
  public:
    explicit ProfileRange(const char* name);
    ProfileRange(const ProfileRange&) = delete;
    ProfileRange& operator=(const ProfileRange&) = delete;
    ~ProfileRange();
};

}  // namespace raymill
