#pragma once

#include "job/format/nerf_cameras.h"
#include "job/format/object_groups.h"
#include "job/format/read_camera.h"
#include "job/job.h"
#include "job/sampling/inside_sampler.h"
#include "job/sampling/view_requirements.h"
#include "job/sampling/view_values.h"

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

    // Draws a clip's camera in the scene as it is at time 0. The result has its own copy of the
    // keys, but the node of the scene's camera must outlive it.
    CameraPath path(const FrameKeys& keys, const JobNode& scene_camera,
                    const RenderSettings& render, const SceneMeasure& at_start) const;

    bool differs_by_step() const;

    // Returns the first frame of the set's transforms file for which neither the file nor the set
    // gives a lens.
    std::optional<JobNode> file_frame_without_lens() const;

  private:
    // What a camera depends on, besides its keys.
    struct Context {
        const JobNode& scene_camera;
        const RenderSettings& render;
        const SceneMeasure& measure;
        const SceneQueries* queries;  // null if the set needs none, or if there is no scene
        double seconds = 0;
    };

    // A camera before it is read.
    struct DrawnView {
        FrameKeys keys;
        Json values;
        std::optional<Double3> position;  // only the sampler "inside" gives one
        Json motion;
    };

    void read_values(const JobNode& node, const JobNode& scene_camera, const Job& job);
    void read_below_horizon(const JobNode& node);
    void place_on_sphere(const FrameKeys& keys, Json& values) const;

    // Returns nothing if the attempt finds no place to stand.
    std::optional<DrawnView> draw_view(const FrameKeys& keys, const Context& context) const;

    // `rig_lens` is a further layer of lens keys, or null.
    CameraDescription read_view(const DrawnView& view, const Context& context,
                                const JobNode* rig_lens) const;
    CameraDescription camera_of(const DrawnView& view, const std::string& rig_camera,
                                const Context& context) const;
    std::optional<Rejection> rejection_of(const DrawnView& view, const Context& context) const;
    std::optional<Rejection> rejection_later(const DrawnView& view, Context context) const;
    DrawnView choose_view(const FrameKeys& keys, const JobNode& scene_camera,
                          const RenderSettings& render, const SceneMeasure& measure) const;

    ViewSet set_;
    std::uint64_t drawn_count_ = 1;  // of views, before the rig multiplies them
    std::optional<JobNode> node_;
    JobNode objects_;
    const ObjectGroups* groups_;
    std::string sampler_;
    Dependence per_;
    ViewValues values_, motion_;
    std::optional<ClipSettings> clip_;
    std::map<std::string, ViewValues> rig_;
    std::optional<InsideSampler> inside_;
    ViewRequirements requirements_;
    std::vector<std::string> subject_;
    std::optional<double> below_horizon_;
    std::shared_ptr<const NerfCameras> file_;
};

std::vector<ViewSampler> read_views(const JobNode& root, const ObjectGroups& groups, Job& job);

// Returns what a camera gets from the scene. `subject` must outlive the result, as must `measure`.
CameraDefaults measured_defaults(const SceneMeasure& measure,
                                 const std::vector<std::string>& subject);

}  // namespace raymill
