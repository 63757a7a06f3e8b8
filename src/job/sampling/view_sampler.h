#pragma once

#include "job/format/nerf_cameras.h"
#include "job/job.h"
#include "job/sampling/distribution.h"

namespace raymill {

// One view set of a checked job, as the function from a frame to its camera.
class ViewSampler {
  public:
    // The set that holds just the scene's camera.
    ViewSampler() = default;

    // Adds a file of cameras to the job's inputs. The node must outlive this.
    ViewSampler(const JobNode& node, const JobNode& scene, Job& job);

    const ViewSet& set() const { return set_; }

    // Whether no camera of the set takes this key from the scene's.
    bool ignores(const std::string& camera_key) const;

    bool lists_cameras() const { return node_ && node_->has("cameras"); }

    // Throws an InputError.
    CameraDescription camera(const FrameKeys& keys, const JobNode& scene_camera,
                             const RenderSettings& render, const SubjectRadius& radius) const;

  private:
    struct Drawn {
        std::string key;
        Distribution distribution;
        Dependence per;
    };

    void read_subject(const JobNode& node, const JobNode& objects);
    void place_on_sphere(const FrameKeys& keys, Json& values) const;

    ViewSet set_{"train", "train", 1};
    std::optional<JobNode> node_;
    std::string sampler_;
    Dependence per_;
    std::map<std::string, Json> fixed_;  // the keys of a camera that the set gives
    std::vector<Drawn> drawn_;
    std::vector<std::string> subject_;
    std::shared_ptr<const NerfCameras> file_;
};

std::vector<ViewSampler> read_views(const JobNode& root, Job& job);

}  // namespace raymill
