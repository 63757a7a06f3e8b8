// A snapshot must depend on the scene's contents alone, and never on the edits that led to them.
#include <deque>

#include "job/sampling/randomness.h"
#include "loader/asset_cache.h"
#include "model/pose.h"
#include "scene/scene.h"
#include "support/gltf.h"

namespace raymill::test {
namespace {

std::shared_ptr<const LoadedTexture> noise_texture(RandomStream& random) {
    LoadedTexture texture{ByteImage(4, 4), 0, true};
    for (std::uint8_t& value : texture.image.values)
        value = static_cast<std::uint8_t>(random.bits());
    return std::make_shared<LoadedTexture>(std::move(texture));
}

// A square with a glowing texture, and a light of its own.
std::shared_ptr<const PreparedAsset> glowing_square() {
    Model model;
    model.make_matt();
    model.material()["emissiveFactor"] = {1, 0.5, 0.2};
    model.material()["emissiveTexture"]["index"] =
        model.add_texture(make_png(2, {{0, 0, 0, 255}, {255, 99, 9, 255}}));
    PreparedAsset asset = prepare_asset(model.load(), {});
    asset.lights.push_back({.pose = translation({0, 0, 1}), .strength = {1, 1, 1}});
    return std::make_shared<PreparedAsset>(std::move(asset));
}

// A cube of coloured glass, whose absorption depends on its scale.
std::shared_ptr<const PreparedAsset> glass_cube(AssetCache& cache) {
    PreparedAsset asset = *cache.shape(Shape::cube, {});
    asset.materials[0].set(Property::transmission, 1);
    asset.materials[0].attenuation_color = {0.9, 0.5, 0.2};
    return std::make_shared<PreparedAsset>(std::move(asset));
}

// Edits a Scene at random, and keeps the handles of what is in it.
class RandomEditor {
  public:
    explicit RandomEditor(std::uint64_t seed) : random_(seed) {
        for (const Shape shape : {Shape::rectangle, Shape::cube, Shape::sphere})
            library_.push_back({cache_.shape(shape, {}), shape});
        library_.push_back({glowing_square(), {}});
        library_.push_back({glass_cube(cache_), {}});
        for (const SceneMesh& mesh : library_) meshes_.push_back(scene.add(mesh));
        for (int i = 0; i < 2; ++i)
            textures_.push_back(scene.add(SceneTexture{noise_texture(random_)}));
        for (int i = 0; i < 3; ++i) materials_.push_back(scene.add(any_material()));
        for (int i = 0; i < 5; ++i) objects_.push_back(scene.add(any_object(next_id_++)));
    }

    void edit() {
        switch (below(12)) {
            case 0:
                return objects_.push_back(scene.add(any_object(next_id_++)));
            case 1:
                return remove_any(objects_, 2);
            case 2: {
                const Handle<SceneObject> object = any(objects_);
                return scene.set(object, any_object(scene.get(object).id));
            }
            case 3:
                return scene.set_placement(any(objects_), any_placement());
            case 4:
                return scene.set(any(materials_), any_material());
            case 5:
                return scene.set(any(textures_), {noise_texture(random_)});
            case 6:
                return scene.set(any(meshes_), any(library_));
            case 7:
                return lights_.push_back(scene.add(SceneLight{next_id_++, any_light()}));
            case 8:
                return remove_any(lights_, 0);
            case 9:
                return edit_environment();
            case 10:
                return fail_a_commit();
            default:
                if (lights_.empty()) return;
                const Handle<SceneLight> light = any(lights_);
                scene.set(light, {scene.get(light).id, any_light()});
        }
    }

    // Builds the same contents in a new Scene, in reverse order, with nothing shared between
    // objects.
    Renderer::SharedSnapshot fresh() const {
        Scene copy;
        const auto copy_material = [&](std::optional<Handle<SceneMaterial>>& handle) {
            if (!handle) return;
            SceneMaterial material = scene.get(*handle);
            for (Handle<SceneTexture>& texture : material.textures)
                texture = copy.add(scene.get(texture));
            handle = copy.add(material);
        };
        for (std::size_t i = objects_.size(); i-- > 0;) {
            SceneObject object = scene.get(objects_[i]);
            object.mesh = copy.add(scene.get(object.mesh));
            copy_material(object.material_overrides);
            copy_material(object.material);
            copy.add(object);
        }
        for (std::size_t i = lights_.size(); i-- > 0;) copy.add(scene.get(lights_[i]));
        copy.set_environment(environment_, map_);
        return copy.commit();
    }

    Scene scene;

  private:
    std::size_t below(std::size_t count) { return random_.bits() % count; }
    bool one_in(std::size_t count) { return below(count) == 0; }
    Double3 any_vector() { return {random_.next(), random_.next(), random_.next()}; }

    template <class Value>
    Value any(const std::vector<Value>& values) {
        return values[below(values.size())];
    }

    template <class Value>
    void remove_any(std::vector<Handle<Value>>& handles, std::size_t fewest) {
        if (handles.size() <= fewest) return;
        const Handle<Value> handle = any(handles);
        scene.remove(handle);
        std::erase(handles, handle);
    }

    // One placement in four is the same, so that surfaces coincide and ties must be broken.
    Affine any_placement() {
        if (one_in(4)) return scaling({0.7, 0.7, 0.7});
        const Affine turn = euler_rotation(any_vector() * 360);
        const Affine scale = scaling(any_vector() * 0.6 + Double3{0.2, 0.2, 0.2});
        return translation(any_vector() * 3 - Double3{1.5, 1.5, 1.5}) * turn * scale;
    }

    SceneMaterial any_material() {
        SceneMaterial material;
        for (const Property property :
             {Property::base_color, Property::emission, Property::opacity, Property::roughness}) {
            if (one_in(2)) continue;
            InputEdit& input = material.edits[property].emplace();
            if (one_in(2)) input.factor = any_vector();
            input.keeps_texture = one_in(4);
            if (input.keeps_texture || one_in(2)) continue;
            input.texture = {.image = static_cast<uint32_t>(material.textures.size()),
                             .nearest = one_in(2)};
            if (one_in(3)) input.texture->offset[0] = random_.next();
            material.textures.push_back(any(textures_));
        }
        if (one_in(4)) material.edits.double_sided = true;
        if (one_in(4)) material.edits.alpha_cutoff = random_.next();
        return material;
    }

    SceneObject any_object(uint32_t id) {
        SceneObject object{
            .id = id, .category = static_cast<uint32_t>(below(3)), .mesh = any(meshes_)};
        if (one_in(2)) object.material = any(materials_);
        if (one_in(3)) object.material_overrides = any(materials_);
        object.settings = {one_in(2), !one_in(4), one_in(10), one_in(6)};
        object.placement = any_placement();
        return object;
    }

    LightSpec any_light() {
        return {static_cast<LightSpec::Type>(below(4)),
                look_at_pose(any_vector() * 3 + Double3{0, 0, 2}, {}, {0, 0, 1}, 0),
                any_vector() * 4, 0.2, 0.6};
    }

    void edit_environment() {
        if (one_in(2)) environment_.color = any_vector();
        if (one_in(2)) environment_.rotation_degrees = 360 * random_.next();
        if (one_in(3)) {
            FloatImage sky(4, 2);
            for (float& value : sky.values) value = static_cast<float>(random_.next());
            map_ = one_in(4) ? nullptr : std::make_shared<EnvironmentMap>(prepare_environment(sky));
        }
        scene.set_environment(environment_, map_);
    }

    void fail_a_commit() {
        SceneObject huge = any_object(next_id_++);
        huge.placement = scaling({1e20, 1e20, 1e20});
        const Handle<SceneObject> handle = scene.add(huge);
        CHECK(refusal([&] { scene.commit(); }) == has("is outside 1e-15 to 1e15"));
        scene.remove(handle);
    }

    RandomStream random_;
    AssetCache cache_;
    std::vector<SceneMesh> library_;
    std::vector<Handle<SceneMesh>> meshes_;
    std::vector<Handle<SceneTexture>> textures_;
    std::vector<Handle<SceneMaterial>> materials_;
    std::vector<Handle<SceneObject>> objects_;
    std::vector<Handle<SceneLight>> lights_;
    EnvironmentSettings environment_;
    std::shared_ptr<const EnvironmentMap> map_;
    uint32_t next_id_ = 1;
};

RenderRequest small_view() {
    return {{look_at_pose({0.1, -1, 6}, {}, {0, 1, 0}, 0), {.fx = 24, .fy = 24, .cx = 8, .cy = 8}},
            {.width = 16, .height = 16, .samples = 4, .bounces = 3},
            1,
            {{PassType::color, SampleType::single, 4},
             {PassType::albedo, SampleType::single, 3},
             {PassType::depth, SampleType::single, 1},
             {PassType::instance, SampleType::single, 1},
             {PassType::category, SampleType::single, 1}}};
}

TEST_ON_EACH_BACKEND("any sequence of edits gives the bytes of a scene built fresh") {
    const RenderRequest request = small_view();
    const std::unique_ptr<Renderer> live = open_renderer(backend);
    const std::unique_ptr<Renderer> reference = open_renderer(backend);
    std::set<std::vector<std::uint8_t>> pictures;
    for (std::uint64_t seed = 1; seed <= 10; ++seed) {
        RandomEditor editor(seed);
        for (int round = 0; round < 8; ++round) {
            // Several frames are in flight while the scene is edited further.
            std::vector<Renderer::SharedSnapshot> fresh;
            for (int frame = 0; frame < 6; ++frame) {
                for (int edits = frame % 3 == 2 ? 3 : 1; edits > 0; --edits) editor.edit();
                REQUIRE(live->submit(editor.scene.commit(), request, false));
                fresh.push_back(editor.fresh());
            }
            for (const Renderer::SharedSnapshot& scene : fresh) {
                CAPTURE(seed);
                CAPTURE(round);
                const std::vector<PassImage> edited = live->wait().images;
                const std::vector<PassImage> expected = reference->render(scene, request);
                for (std::size_t i = 0; i < edited.size(); ++i)
                    REQUIRE(edited[i].bytes == expected[i].bytes);
                pictures.insert(edited[0].bytes);
            }
        }
    }
    CHECK(pictures.size() > 300);  // of 480, so most edits showed
}

TEST_CASE("an edit builds only the tables that it affects") {
    Scene scene;
    const auto material = scene.add(SceneMaterial{});
    const auto object = scene.add(SceneObject{.id = 1,
                                              .mesh = scene.add(SceneMesh{glowing_square(), {}}),
                                              .material_overrides = material});
    const auto light = scene.add(SceneLight{});
    const auto map = std::make_shared<EnvironmentMap>(prepare_environment(FloatImage(4, 2)));
    scene.set_environment({}, map);

    auto before = scene.commit();
    const auto rebuilt = [&] {
        const auto last = std::exchange(before, scene.commit());
        return std::string(before->geometry != last->geometry ? "geometry " : "") +
               (before->materials != last->materials ? "materials " : "") +
               (before->lights != last->lights ? "lights" : "");
    };
    CHECK(scene.commit() == before);
    scene.set_environment({.rotation_degrees = 90}, map);
    CHECK(rebuilt() == "");
    CHECK(before->environment.rotation_turns == 0.25f);
    scene.set(light, {0, {.strength = {1, 1, 1}}});
    CHECK(rebuilt() == "lights");
    scene.set_placement(object, translation({1, 0, 0}));
    CHECK(rebuilt() == "geometry lights");
    scene.set(material, {.edits = {.ior = 2}});
    CHECK(rebuilt() == "materials lights");
}

TEST_CASE("a mesh's emission is estimated once, however it is moved or dimmed") {
    EmissionCache emission;
    Scene scene;
    const auto dimmer = scene.add(SceneMaterial{});
    const auto object = scene.add(SceneObject{
        .id = 1, .mesh = scene.add(SceneMesh{glowing_square(), {}}), .material_overrides = dimmer});
    const auto power_at = [&](double strength, double scale) {
        SceneMaterial material;
        material.edits[Property::emission] = {grey(strength), {}, true};
        scene.set(dimmer, material);
        scene.set_placement(object, scaling(grey(scale)));
        const auto snapshot = scene.commit();
        double power = 0;
        for (const WeighedLight& each :
             emission.list_emitters(*snapshot->geometry, *snapshot->materials))
            power += each.power;
        return power;
    };
    const double power = power_at(1, 1);
    CHECK(power > 1);
    CHECK(power_at(0.5, 3) == near(4.5 * power, 1e-5 * power));
    CHECK(emission.estimates() == 1);
}

TEST_ON_EACH_BACKEND("of coincident objects, the one with the lowest id is seen") {
    AssetCache cache;
    // Rectangles that are known as such are joined into one mesh, and the others stay instances.
    for (const std::optional<Shape> shape :
         {std::optional(Shape::rectangle), std::optional<Shape>()}) {
        Scene scene;
        const auto mesh = scene.add(SceneMesh{cache.shape(Shape::rectangle, {}), shape});
        for (const uint32_t id : {7u, 12u, 9u, 3u, 20u, 5u, 4u, 8u, 15u, 11u})
            scene.add(SceneObject{.id = id, .mesh = mesh});
        const PassImage ids = open_renderer(backend)->render(scene.commit(), small_view())[3];
        CHECK(std::set(ids.values<float>(), ids.values<float>() + ids.pixel_count()) ==
              std::set<float>{0, 3});
    }
}

TEST_CASE("objects share their materials, and stale handles and repeated ids are refused") {
    AssetCache cache;
    Scene scene;
    const auto mesh = scene.add(SceneMesh{cache.shape(Shape::sphere, {}), Shape::sphere});
    const auto material = scene.add(SceneMaterial{});
    for (uint32_t id = 1; id <= 50; ++id)
        scene.add(SceneObject{.id = id, .mesh = mesh, .material = material});
    CHECK(scene.commit()->materials->bases.size() == 1);

    const auto twin = scene.add(SceneObject{.id = 9, .mesh = mesh});
    CHECK(refusal([&] { scene.commit(); }) == "two objects have the id 9");
    scene.remove(twin);
    scene.add(SceneObject{.id = 51, .mesh = mesh});  // in the slot that was freed
    CHECK(refusal([&] { scene.set_placement(twin, {}); }) == has("is not in the scene"));
    scene.remove(material);
    CHECK(refusal([&] { scene.commit(); }) == has("is not in the scene"));
}

}  // namespace
}  // namespace raymill::test
