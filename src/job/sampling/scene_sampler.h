#pragma once

#include "job/sampling/compiled_job.h"

namespace raymill {

// Maps the values of a job's parameters to a scene, at a cost that follows what changed.
//
// Each material, object and light, and the environment, is read from JSON once. A parameter that
// draws numbers is then compiled into a setter, which writes into the typed value. An entry of a
// list may be any JSON, so a new entry has its one material, object or light read again. Keyframes
// are setters too, whose value follows from the time.
//
// The result depends on the values alone, and never on the calls that came before.
class SceneSampler {
  public:
    explicit SceneSampler(const Job& job);
    SceneSampler(const SceneSampler&) = delete;
    SceneSampler& operator=(const SceneSampler&) = delete;
    ~SceneSampler();

    // Returns the same pointer as before if the scene's values are unchanged. Throws an InputError
    // if the values make no sense together.
    std::shared_ptr<const SceneDescription> scene(const FrameValues& frame);

  private:
    class Group;

    void add_groups(const std::string& section);

    const Job& job_;
    std::vector<Group> groups_;  // materials come before the objects that name them
    std::vector<ParameterValue> values_;
    std::vector<std::string> material_names_;
    std::vector<std::size_t> counts_;  // the parameters that are counts
    std::uint64_t variant_ = 0;
    double seconds_ = 0;
    std::shared_ptr<const SceneDescription> scene_;
};

}  // namespace raymill
