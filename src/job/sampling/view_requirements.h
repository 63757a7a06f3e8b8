#pragma once

#include "job/sampling/scene_queries.h"
#include "job/schema/node.h"

namespace raymill {

// Why a drawn camera is not used.
enum class Rejection : std::uint8_t { height, clearance, objects, coverage, walled_in };

// A view set's "require".
class ViewRequirements {
  public:
    ViewRequirements() = default;

    // `objects` are the scene's.
    ViewRequirements(const JobNode& node, const JobNode& objects);

    bool is_empty() const { return clearance_ == 0 && objects_ == 0 && coverage_ == 0; }

    // Returns the first requirement that the camera does not meet. If `subject` names any objects,
    // only those count as being in view.
    std::optional<Rejection> first_unmet(const CameraDescription& camera,
                                         const RenderSettings& render,
                                         const std::vector<std::string>& subject,
                                         const SceneQueries& scene) const;

    // Completes a sentence about a rejected camera, as in "came within 0.5 of a surface".
    std::string describe(Rejection rejection) const;

  private:
    double clearance_ = 0;
    std::uint64_t objects_ = 0;
    double coverage_ = 0;
};

}  // namespace raymill
