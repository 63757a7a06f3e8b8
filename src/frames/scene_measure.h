#pragma once

#include <mutex>

#include "frames/scene_sync.h"

namespace raymill {

// The record's objects run parallel to the table's.
struct MeasuredScene {
    std::shared_ptr<const SceneRecord> record;
    std::shared_ptr<const GeometryTable> geometry;
    std::shared_ptr<const MaterialTable> materials;
    bool has_lamps = false;
    std::shared_ptr<const ObjectPaths> paths;  // may be null
    std::optional<double>
        seconds;  // If this is given, box_of takes the objects there along their paths.

    static MeasuredScene of(const LoadedScene& scene) {
        return {scene.record,
                scene.snapshot->geometry,
                scene.snapshot->materials,
                scene.has_lamps,
                scene.paths,
                {}};
    }

    // An empty name stands for all objects.
    Box box_of(const std::string& name) const;
};

// Answers the questions that cameras ask of loaded scenes, and remembers the last radius, which is
// slow to find. Any thread may use the functions that it makes.
class SceneMeasurer {
  public:
    // `scene` is called only if there is a question. If it returns no geometry, the answers are
    // those of a unit sphere. The result must not outlive the measurer.
    SceneMeasure of(const std::function<MeasuredScene()>& scene);

  private:
    struct Fit {
        std::weak_ptr<const GeometryTable> geometry;
        Double3 center;
        std::vector<std::uint32_t> ids;
        double radius = 1;
    };

    double radius(const MeasuredScene& scene, Double3 center,
                  const std::vector<std::string>& names);

    std::mutex mutex_;
    Fit last_fit_;
};

}  // namespace raymill
