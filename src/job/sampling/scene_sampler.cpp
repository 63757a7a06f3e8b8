#include "job/sampling/scene_sampler.h"

#include "job/format/read_light.h"
#include "job/format/read_material.h"
#include "job/sampling/place_keys.h"

namespace raymill {
namespace {

// Returns true if assigning to `later` may undo an assignment to `path`, or change its rule.
bool interferes(const KeyPath& later, const KeyPath& path) {
    return starts_with(later, path) || starts_with(path, later) || later.back() == "type";
}

// The path starts with "scene".
bool is_of_material(const KeyPath& path) {
    return path[1] == "materials" ||
           (path.size() > 3 &&
            (path[3] == "material_overrides" || path[3] == "materials" || path[3] == "parts"));
}

bool may_move(const PlacedObject& object) {
    return object.curves || object.description->animation || object.description->dynamic;
}

}  // namespace

// The entries of the scene that are read together: one entry, or a whole section if a parameter
// sets the section itself.
class SceneSampler::Group {
  public:
    Group(KeyPath part, std::uint32_t first_id) : part_(std::move(part)), first_id_(first_id) {}

    const KeyPath& part() const { return part_; }
    void add_parameter(std::size_t index) { setters_.push_back({index, {}}); }
    void forget() { must_read_ = true; }

    void note_changes(const std::vector<ParameterValue>& before,
                      const std::vector<ParameterValue>& now) {
        for (const Setter& setter : setters_) {
            if (before[setter.parameter] == now[setter.parameter]) continue;
            must_derive_ = curves_changed_ = true;
            must_read_ = must_read_ || !setter.slot;
            if (setter.sets_material) materials_changed_ = true;
        }
    }

    void set_time(double seconds) {
        if (std::exchange(seconds_, seconds) == seconds) return;
        for (std::size_t i = 0; i < keyed_.size(); ++i) {
            must_derive_ = true;
            must_read_ = must_read_ || !keyed_slots_[i];
            if (is_of_material(keyed_[i].path)) materials_changed_ = true;
        }
    }
    bool is_stale() const { return must_read_ || must_derive_; }

    // After an InputError the group is still stale.
    void update(const CompiledJob& job, const std::vector<ParameterValue>& values,
                const SceneNames& names) {
        if (must_read_) {
            read(job, values, names);
        } else if (must_derive_) {
            // All setters run in order, since one may set a part of what an earlier one sets.
            for (const Setter& setter : setters_) {
                if (setter.slot) setter.slot->set(values[setter.parameter].numbers.span());
            }
            for (std::size_t i = 0; i < keyed_.size(); ++i) {
                if (const std::optional<NumberSlot>& slot = keyed_slots_[i])
                    slot->set(value_at_time(keyed_[i].keyframes, keyed_[i].path.back(), seconds_));
            }
        }
        if (must_derive_) derive();
    }

    void append_to(SceneDescription& scene) const {
        for (const Material& material : materials_) scene.materials.push_back(material.derived);
        for (const Object& object : objects_) {
            if (object.values.is_enabled) scene.objects.push_back(object.derived);
        }
        for (const Light& light : lights_) scene.lights.push_back(light.derived);
        if (gravity_) scene.gravity = *gravity_;
        if (!environment_) return;
        scene.environment = environment_->description;
        scene.environment.color = scene.environment.color * environment_->strength;
    }

  private:
    struct Setter {
        std::size_t parameter = 0;
        std::optional<NumberSlot> slot;  // empty if a new value needs the JSON to be read again
        bool sets_material = false;
    };

    template <class Values, class Derived>
    struct Entry {
        KeyPath path;
        Values values;
        Derived derived;
    };
    using Material = Entry<MaterialDescription, std::shared_ptr<const MaterialDescription>>;
    using Object = Entry<ObjectValues, PlacedObject>;
    using Light = Entry<LightValues, LightDescription>;

    void read(const CompiledJob& job, const std::vector<ParameterValue>& values,
              const SceneNames& names) {
        JobDocument scene = scene_part(job.document, part_);
        std::vector<std::vector<KeyPath>> written;
        written.reserve(setters_.size());
        for (const Setter& setter : setters_)
            written.push_back(
                assign(scene, job.parameters[setter.parameter], values[setter.parameter]));
        check_scene(scene);
        sources_ = std::move(scene.sources);
        std::vector<FoundKeyframes> keyed = find_keyframes(scene.json, {"scene"});
        if (!keyed.empty()) scene.json = at_time(scene.json, seconds_);
        keyed_slots_.assign(keyed.size(), std::nullopt);
        keyed_ = std::move(keyed);

        NumberSlots slots;
        read_entries(JobNode(scene.json, {"scene"}, sources_)[part_[0]], names, slots);
        compile_setters(job, written, slots);
        for (std::size_t i = 0; i < keyed_.size(); ++i)
            keyed_slots_[i] = slots.find(keyed_[i].path);
        must_read_ = false;
        must_derive_ = materials_changed_ = curves_changed_ = true;
    }

    void read_entries(const JobNode& section, const SceneNames& names, NumberSlots& slots) {
        if (section.key() == "environment") {
            environment_ = std::make_unique<EnvironmentValues>();
            return read_environment(section, slots, *environment_);
        }
        if (section.key() == "gravity") {
            gravity_ = section.number();
            return;
        }
        // Each list gets its size first, because the slots point into it.
        const std::vector<JobNode> nodes = section.entries();
        materials_ = std::vector<Material>(section.key() == "materials" ? nodes.size() : 0);
        objects_ = std::vector<Object>(section.key() == "objects" ? nodes.size() : 0);
        lights_ = std::vector<Light>(section.key() == "lights" ? nodes.size() : 0);
        for (std::size_t i = 0; i < materials_.size(); ++i) {
            materials_[i].values.name = nodes[i].key();
            read_material(nodes[i], slots, materials_[i].values);
        }
        for (std::uint32_t i = 0; i < objects_.size(); ++i) {
            objects_[i].path = nodes[i].path();
            objects_[i].values.description.id = first_id_ + i;
            objects_[i].values.has_keyed_pose =
                std::ranges::any_of(keyed_, [&](const FoundKeyframes& each) {
                    return starts_with(each.path, objects_[i].path) && is_pose_key(each.path[3]);
                });
            read_object(nodes[i], names, slots, objects_[i].values);
        }
        for (std::size_t i = 0; i < lights_.size(); ++i) {
            lights_[i].path = nodes[i].path();
            read_light(nodes[i], names, slots, lights_[i].values);
        }
    }

    // `written` has the paths that each parameter assigned to.
    void compile_setters(const CompiledJob& job, const std::vector<std::vector<KeyPath>>& written,
                         const NumberSlots& slots) {
        std::vector<KeyPath> later;  // what the lists after this parameter assigned to
        for (std::size_t i = setters_.size(); i-- > 0;) {
            const Parameter& parameter = job.parameters[setters_[i].parameter];
            setters_[i].slot.reset();
            if (parameter.entries) {
                later.insert(later.end(), written[i].begin(), written[i].end());
                continue;
            }
            const auto undoes = [&](const KeyPath& path) {
                return interferes(path, parameter.path);
            };
            if (std::ranges::any_of(later, undoes)) continue;
            KeyPath path = {"scene"};
            path.insert(path.end(), parameter.path.begin(), parameter.path.end());
            setters_[i].slot = slots.find(path);
            setters_[i].sets_material = is_of_material(path);
        }
    }

    // Works out what follows from the typed values.
    void derive() {
        for (Material& material : materials_)
            material.derived = std::make_shared<MaterialDescription>(material.values);
        for (Object& object : objects_) {
            if (!object.values.is_enabled) continue;
            object.derived.placement = placement_of(object.values.pose, sources_, object.path);
            object.derived.animation_time = object.values.animation_time;
            if (curves_changed_ && !keyed_.empty())
                object.derived.curves =
                    curves_of(object.values.pose, keyed_, sources_, object.path);
            if (materials_changed_) object.derived.description = object.values.described();
        }
        for (Light& light : lights_)
            light.derived = describe_light(light.values, sources_, light.path);
        must_derive_ = materials_changed_ = curves_changed_ = false;
    }

    KeyPath part_;
    std::uint32_t first_id_;
    std::vector<Setter> setters_;  // in the order in which their parameters apply
    bool must_read_ = true;
    bool must_derive_ = true;
    bool materials_changed_ = true;  // and so the objects need new descriptions
    bool curves_changed_ = true;

    double seconds_ = 0;
    std::vector<FoundKeyframes> keyed_;
    std::vector<std::optional<NumberSlot>> keyed_slots_;  // as in a Setter

    Sources sources_;
    std::vector<Material> materials_;
    std::vector<Object> objects_;
    std::vector<Light> lights_;
    std::unique_ptr<EnvironmentValues> environment_;
    std::optional<double> gravity_;
};

SceneSampler::SceneSampler(const Job& job) : job_(job), values_(job.compiled->parameters.size()) {
    for (const char* section : {"materials", "objects", "lights", "environment", "gravity"})
        add_groups(section);
    std::map<KeyPath, Group*> by_part;
    for (Group& group : groups_) by_part[group.part()] = &group;
    for (std::size_t i = 0; i < values_.size(); ++i) {
        const Parameter& parameter = job.compiled->parameters[i];
        if (parameter.is_count) counts_.push_back(i);
        if (parameter.is_of_camera() || parameter.is_count) continue;
        const KeyPath& path = parameter.path;
        const KeyPath section = {path[0]};
        by_part.at(by_part.contains(section) ? section : section / path[1])->add_parameter(i);
    }
}

SceneSampler::~SceneSampler() = default;

void SceneSampler::add_groups(const std::string& section) {
    const auto sets_section = [&](const Parameter& each) { return each.path == KeyPath{section}; };
    if (section == "environment" || section == "gravity" ||
        std::ranges::any_of(job_.compiled->parameters, sets_section)) {
        groups_.emplace_back(KeyPath{section}, 1);
        return;
    }
    std::uint32_t id = 0;
    for (const std::string& name : job_.compiled->root()["scene"][section].keys())
        groups_.emplace_back(KeyPath{section, name}, ++id);
}

std::shared_ptr<const SceneDescription> SceneSampler::scene(const FrameValues& frame) {
    const CompiledJob& compiled = *job_.compiled;
    const std::vector<ParameterValue>& values = frame.values;
    const auto has_changed = [&](std::size_t i) { return values_[i] != values[i]; };
    if ((std::exchange(variant_, frame.variant) != frame.variant && compiled.may_place) ||
        std::ranges::any_of(counts_, has_changed))
        scene_ = nullptr;
    const double seconds = job_.time ? job_.time->seconds_of(frame.keys.step) : 0;
    if (std::exchange(seconds_, seconds) != seconds && scene_ && scene_->clip_seconds > 0)
        scene_ = nullptr;
    for (Group& group : groups_) {
        group.note_changes(values_, values);
        group.set_time(seconds);
        if (group.is_stale()) scene_ = nullptr;
    }
    values_ = values;
    if (scene_) return scene_;

    const JobNode objects = compiled.root()["scene"]["objects"];
    const SceneNames names{objects, compiled.groups, material_names_, compiled.category_ids};
    auto scene = std::make_shared<SceneDescription>();
    scene->has_part_pass = has_pass(job_.outputs, PassType::part);
    scene->objects.reserve(objects.json().size());
    auto group = groups_.begin();
    for (; group->part()[0] == "materials"; ++group) {
        group->update(compiled, values, names);
        group->append_to(*scene);
    }
    // A list can add or remove a material, and the objects must then look theirs up again.
    if (!std::ranges::equal(scene->materials, material_names_, {}, &MaterialDescription::name)) {
        material_names_.clear();
        for (const auto& material : scene->materials) material_names_.push_back(material->name);
        std::for_each(group, groups_.end(), std::mem_fn(&Group::forget));
    }
    for (; group != groups_.end(); ++group) {
        group->update(compiled, values, names);
        group->append_to(*scene);
    }
    if (const std::set<std::string> beyond = frame.uncounted_objects(); !beyond.empty())
        std::erase_if(scene->objects, [&](const PlacedObject& object) {
            return beyond.contains(object.description->name);
        });
    if (job_.time && std::ranges::any_of(scene->objects, may_move)) {
        scene->exposure = job_.time->exposure_of(frame.keys.step);
        scene->clip_seconds = job_.time->end_seconds();
    }
    if (compiled.may_place) draw_place_keys(job_, frame.keys, *scene);
    return scene_ = std::move(scene);
}

}  // namespace raymill
