#include "frames/scene_placer.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/parallel.h"
#include "base/profile_range.h"
#include "loader/overridden_asset.h"
#include "physics/dynamics.h"

namespace raymill {
namespace {

constexpr std::size_t kRecentArrangements = 8;

// The threads that feed the GPU come first.
constexpr int kPlacerNiceness = 5;

std::vector<Body> bodies_of(const RequestedScene& scene, const ScenePlacer::MeshOf& mesh_of) {
    std::vector<Body> bodies;
    bodies.reserve(scene.objects.size());
    const bool is_simulated = has_dynamics(*scene.description);
    for (std::size_t i = 0; i < scene.objects.size(); ++i) {
        const RequestedObject& requested = *scene.objects[i];
        const PlacedObject& placed = scene.description->objects[i];
        const ObjectDescription& object = *placed.description;
        Body& body = bodies.emplace_back(Body{placed.description});
        if (is_left_out_as_empty(requested)) continue;
        body.asset = mesh_of(requested);
        if (requested.collider)
            body.collider = requested.collider->get<PreparedAsset>(object.collider.value().where);
        if (object.material_overrides)
            body.revealed = revealed_by(&object.material_overrides->edits, *body.asset);
        body.file_to_world =
            placed.placement * file_to_object(object.settings, *body.asset, body.revealed);
        body.key = placed.place_key;
        body.placement = placed.placement;
        if (is_simulated && placed.has_keyed_placement()) body.curves = placed.curves;
    }
    return bodies;
}

std::string key_of(const std::vector<Body>& bodies, const SceneDescription& scene) {
    std::string key;
    const auto append = [&](const auto&... values) {
        (key.append(reinterpret_cast<const char*>(&values), sizeof(values)), ...);
    };
    if (has_dynamics(scene)) append(scene.gravity, scene.clip_seconds);
    for (const Body& body : bodies) {
        const ObjectDescription& object = *body.description;
        const PlaceRule rule = object.place.value_or(PlaceRule{});
        append(object.id, static_cast<const void*>(body.asset.get()),
               static_cast<const void*>(body.collider.get()), body.revealed, body.file_to_world,
               body.key, object.physics, object.place.has_value(), rule.mode,
               rule.region.value_or(Box{}), rule.on.size());
        append(object.dynamic.has_value(), object.dynamic.value_or(Throw{}),
               static_cast<const void*>(body.curves.get()));
        key += rule.on;
        if (!body.asset) key += object.file.value().name;
    }
    return key;
}

}  // namespace

bool is_left_out_as_empty(const RequestedObject& object) {
    if (!object.description->may_be_left_out || !object.mesh) return false;
    try {
        object.mesh->get<PreparedAsset>("");
        return false;
    } catch (const InputError& error) {
        return std::string_view(error.what()).find(kNoTriangles) != std::string_view::npos;
    }
}

ScenePlacer::~ScenePlacer() {
    is_closing_ = true;
    tasks_.close();
}

unsigned ScenePlacer::thread_count() { return std::clamp(allowed_cores() / 2, 1u, 16u); }

ScenePlacer::Future ScenePlacer::start(std::shared_ptr<const RequestedScene> scene) {
    // The future keeps the task's captures, and must not keep the scene's files in the cache.
    std::packaged_task<Arrangement()> task([this, scene = std::move(scene)]() mutable {
        const std::shared_ptr<const RequestedScene> own = std::move(scene);
        if (is_closing_) throw Interrupted();
        return place(*own, std::bind_front(&ScenePlacer::file_or_shape, this));
    });
    Future future = task.get_future().share();
    tasks_.push(std::move(task));
    if (threads_.size() < thread_count()) threads_.emplace_back([this] { work(); });
    return future;
}

Arrangement ScenePlacer::place(const RequestedScene& scene, const MeshOf& mesh_of) {
    const std::vector<Body> bodies = bodies_of(scene, mesh_of);
    const SceneDescription& description = *scene.description;
    std::packaged_task<Arrangement()> task([&] {
        const ProfileRange range("place objects");
        const std::function<void()> check_stop = [this] {
            if (is_closing_ || (stop_ != nullptr && *stop_)) throw Interrupted();
        };
        Arrangement arrangement = place_bodies(bodies, shapes_, check_stop);
        if (has_dynamics(description))
            simulate_clip(bodies, description.gravity, description.clip_seconds, shapes_,
                          check_stop, arrangement);
        return arrangement;
    });
    Recent own{key_of(bodies, description), {}, {}, task.get_future().share()};
    for (const Body& body : bodies) {
        if (body.asset) own.assets.emplace_back(body.asset);
        if (body.curves) own.curves.push_back(body.curves);
        if (body.collider) own.assets.emplace_back(body.collider);
    }

    std::unique_lock lock(mutex_);
    std::erase_if(recent_, [](const Recent& each) {
        return std::ranges::any_of(each.assets, &std::weak_ptr<const PreparedAsset>::expired);
    });
    const auto known = std::ranges::find(recent_, own.key, &Recent::key);
    const bool is_new = known == recent_.end();
    const Future result = is_new ? own.result : known->result;
    if (is_new) recent_.push_back(std::move(own));
    if (recent_.size() > kRecentArrangements + thread_count()) recent_.pop_front();
    lock.unlock();
    if (is_new) task();
    return result.get();
}

std::shared_ptr<const PreparedAsset> ScenePlacer::file_or_shape(const RequestedObject& object) {
    const ObjectDescription& description = *object.description;
    return object.mesh ? object.mesh->get<PreparedAsset>(description.file.value().where)
                       : cache_.shape(description.shape, object.needs);
}

void ScenePlacer::work() {
    // On Linux this applies to the one thread. A refusal does no harm.
    const auto thread = static_cast<id_t>(gettid());
    setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, thread) + kPlacerNiceness);
    while (std::optional<std::packaged_task<Arrangement()>> task = tasks_.pop()) (*task)();
}

}  // namespace raymill
