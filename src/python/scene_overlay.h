#pragma once

#include "job/sampling/compiled_job.h"
#include "python/given_values.h"
#include "render/gradient_request.h"

namespace raymill {

// Frame 0's scene with one call's values laid over it.
// NOLINTNEXTLINE(bugprone-exception-escape): a Json's destructor allocates
struct OverlaidScene {
    GivenValues given;
    std::shared_ptr<const SceneDescription> description;
    std::map<std::string, std::vector<Vec3>> weights;  // see OverlaidEntry

    // Returns a request without adjoints, for those of these gradients that move no geometry.
    // Throws an InputError that names a key.
    GradientRequest request_for(const CallerArrays& gradients) const;
};

// Only the entries that have values are read from JSON again, and only if those values are new. The
// others are shared with the job's description, so the later stages see that they are unchanged.
class SceneOverlay {
  public:
    SceneOverlay(const Job& job, ArrayStore& arrays);

    void start_call() { entries_.start_call(); }

    // Both throw an InputError that names the key.
    OverlaidScene lay(const CallerValues& values);
    CameraDescription camera_of(const OverlaidScene& scene, const SceneMeasure& measure) const;

    // Returns what one entry of that scene would be with other values.
    OverlaidEntry read_again(const OverlaidScene& scene, const KeyPath& entry,
                             const GivenEntry& given) const;

    // Returns frame 0's scene as JSON, with its defaults filled in.
    JobNode checked() const { return {checked_.json, {"scene"}, checked_.sources}; }

    std::uint64_t noise_key() const {
        return job_.compiled->noise_key.value_or(first_.keys.noise());
    }

  private:
    // An entry keeps what it was given, so that no other array can get the address of one of its
    // own.
    using CachedEntry = std::pair<GivenEntry, OverlaidEntry>;

    void require_known_entry(const KeyPath& entry, const GivenEntry& given) const;
    void require_new_materials_used(const SceneDescription& scene) const;

    const Job& job_;
    ArrayStore& arrays_;
    FrameValues first_;
    JobDocument written_, checked_;
    std::map<std::string, std::uint32_t> object_ids_;
    Recent<std::string, CachedEntry> entries_;
};

}  // namespace raymill
