#pragma once

#include "support/dataset.h"

namespace raymill::test {

// A job of tiny frames over a folder of meshes, each of which has three views under two skies.
class AssetJob {
  public:
    explicit AssetJob(const Words& names = {"a", "b", "c", "d", "e", "f", "g"},
                      Words settings = {});

    void add(const std::string& name, const std::string& material = "Kd 0.5 0.5 0.5") const;

    // These functions return a command that renders the job into `folder` of the scratch folder.
    Words render(const std::string& folder = "out") const;
    Words render_on_fake_gpu(const std::string& device = "cuda",
                             const std::string& folder = "out") const;

    // Returns the environment variables that inject a fault into `out`; see tests/fault_injection.
    Words inject_fault(const std::string& kind = "none", long step = 0) const;

    // Checks `out` against an undisturbed run: the same files, no others, and the same manifest.
    void check_whole(const std::string& folder = "out") const;

    // Checks that no file under a final name is partial.
    void check_sound() const;

    // Counts the journals' records of finished frames.
    std::size_t times_rendered(const std::string& folder = "out") const;

    // Maps each mesh that has failed frames to the number of those frames, followed by the error.
    std::map<std::string, std::string> failures() const;

    nlohmann::json status(const Words& options = {}) const;

    Scratch scratch;
    std::filesystem::path out = scratch / "out";

  private:
    const std::map<std::string, std::string>& reference() const;

    Words settings_;
    mutable std::map<std::string, std::string> reference_;
};

std::size_t count_in(const std::string& text, const std::string& part);

}  // namespace raymill::test
