#include "frames/frame_task.h"

namespace raymill {

LoadedScene planned_scene(const SceneDescription& description) {
    SceneRecord record;
    for (const PlacedObject& object : description.objects)
        record.objects.push_back({object.description, {}});
    return {.record = std::make_shared<SceneRecord>(std::move(record))};
}

}  // namespace raymill
