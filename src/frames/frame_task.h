// What the two steps of loading a frame make.
#pragma once

#include "frames/scene_sync.h"
#include "render/frame_motion.h"

namespace raymill {

// For a plan, assets are opened only if a camera must measure them, and a scene's record lists just
// its objects.
enum class LoadPurpose { render, plan };

struct ClipSteps;

struct PrefetchedFrame {
    PlannedFrame planned;
    std::shared_ptr<const RequestedScene> requested;  // null if no file is wanted
    ScenePlacer::Future arrangement;                  // valid if any object is placed or simulated
    bool starts_placing = false;                      // The last frame had another arrangement.
    std::shared_ptr<const ClipSteps> clip;            // null unless the job has `time`
};

struct FrameTask {
    FrameDescription frame;
    LoadedScene scene;
    std::string error;  // why the frame cannot be rendered, if it cannot
    bool is_new_scene = false;
    std::shared_ptr<const FrameMotion> motion;  // null if the frame needs nothing of other times
};

// Returns what a plan knows of a scene without opening its files.
LoadedScene planned_scene(const SceneDescription& description);

}  // namespace raymill
