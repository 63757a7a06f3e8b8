#pragma once

#include "job/format/nerf_cameras.h"
#include "job/format/object_groups.h"
#include "job/format/read_camera.h"
#include "job/job.h"
#include "job/sampling/distribution.h"

namespace raymill {

// Maps each frame of one view set of a checked job to its camera.
class ViewSampler {
  public:
    // Without a node, the set holds only the scene's camera. If the set has a camera file, this
    // adds the file to the job's inputs. The nodes and the groups must outlive the sampler.
    ViewSampler(const std::optional<JobNode>& set, const JobNode& scene, const ObjectGroups& groups,
                Job& job);

    const ViewSet& set() const { return set_; }

    // Returns true if no camera of the set inherits this key from the scene's camera.
    bool ignores(const std::string& camera_key) const;

    bool lists_cameras() const { return node_ && node_->has("cameras"); }

    // Throws an InputError.
    CameraDescription camera(const FrameKeys& keys, const JobNode& scene_camera,
                             const RenderSettings& render, const SceneMeasure& measure) const;

    // Returns the first frame of the set's transforms file for which neither the file nor the set
    // gives a lens.
    std::optional<JobNode> file_frame_without_lens() const;

  private:
    struct Drawn {
        std::string key;
        std::function<Json(std::uint64_t key)> distribution;
        Dependence per;
    };

    void read_values(const JobNode& node, const Job& job);
    void read_below_horizon(const JobNode& node);
    void place_on_sphere(const FrameKeys& keys, Json& values) const;

    ViewSet set_;
    std::optional<JobNode> node_;
    JobNode objects_;
    const ObjectGroups* groups_;
    std::string sampler_;
    Dependence per_;
    std::map<std::string, Json> fixed_;  // The camera keys that the set gives constant values.
    std::vector<Drawn> drawn_;
    std::vector<std::string> subject_;
    std::optional<double> below_horizon_;
    std::shared_ptr<const NerfCameras> file_;
};

std::vector<ViewSampler> read_views(const JobNode& root, const ObjectGroups& groups, Job& job);

// Returns what a camera gets from the scene. `subject` must outlive the result, as must `measure`.
CameraDefaults measured_defaults(const SceneMeasure& measure,
                                 const std::vector<std::string>& subject);

}  // namespace raymill
