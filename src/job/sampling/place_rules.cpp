#include "job/sampling/place_rules.h"

#include <fmt/core.h>

#include <set>

#include "base/error.h"
#include "base/json.h"

namespace raymill {
namespace {

constexpr std::size_t kMostPlaced = 10'000;
constexpr std::size_t kMostDropped = 1000;

using Supported = std::vector<const ObjectDescription*>;

[[noreturn]] void refuse_support(const ObjectDescription& object, const std::string& cause) {
    throw InputError(object.where + ".place.on: " + brief(object.place.value().on) + cause);
}

// Takes away each object whose supports are all gone, as in Kahn's sorting. A cycle remains.
void refuse_cycles(const Supported& objects) {
    std::map<std::string, std::size_t> remaining;  // by the name of an object or a group
    std::multimap<std::string, const ObjectDescription*> waiting;
    for (const ObjectDescription* object : objects) {
        ++remaining[object->name];
        ++remaining[object->group];
    }
    Supported ready;
    for (const ObjectDescription* object : objects) {
        if (const std::string& on = object->place.value().on; remaining.contains(on)) {
            waiting.emplace(on, object);
        } else {
            ready.push_back(object);
        }
    }
    for (std::size_t i = 0; i < ready.size(); ++i) {
        for (const std::string& name : {ready[i]->name, ready[i]->group}) {
            if (--remaining[name] > 0) continue;
            for (auto [at, end] = waiting.equal_range(name); at != end; at = waiting.erase(at))
                ready.push_back(at->second);
        }
    }
    if (!waiting.empty())
        refuse_support(*waiting.begin()->second,
                       " rests on this object in turn, or on a cycle of others");
}

}  // namespace

void check_place_rules(const SceneDescription& scene) {
    std::size_t placed = 0, dropped = 0;
    Supported supported;
    std::set<std::string> dropped_names;
    for (const PlacedObject& each : scene.objects) {
        const ObjectDescription& object = *each.description;
        if (!object.place) continue;
        if (++placed > kMostPlaced)
            throw InputError(fmt::format(R"({}: a scene may have "place" in at most {} objects)",
                                         object.where, kMostPlaced));
        if (object.place->mode != PlaceMode::floating) supported.push_back(&object);
        if (object.place->mode != PlaceMode::drop) continue;
        if (++dropped > kMostDropped)
            throw InputError(
                fmt::format("{}: a scene may drop at most {} objects", object.where, kMostDropped));
        if (scene.gravity == 0)
            throw InputError(object.where +
                             R"(: cannot be dropped, because the scene's "gravity" is 0)");
        dropped_names.insert({object.name, object.group});
    }
    for (const ObjectDescription* object : supported) {
        const PlaceRule& rule = object->place.value();
        if (!dropped_names.contains(rule.on)) continue;
        refuse_support(
            *object,
            rule.mode == PlaceMode::drop
                ? " is dropped too; name an object that stands still"
                : R"( is dropped, so nothing can rest on it; use the mode "drop" for both)");
    }
    refuse_cycles(supported);
}

}  // namespace raymill
