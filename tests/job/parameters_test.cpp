#include "base/error.h"
#include "support/plan.h"
#include "support/process.h"

namespace raymill::test {
namespace {

using nlohmann::json;

const std::string kBareJob = R"({"scene": {
    "materials": {"floor": {}}, "lights": {"key": {"type": "point", "position": [0, 0, 3]}},
    "objects": {"floor": {"shape": "rectangle", "material": "floor"}, "subject": {"shape": "cube", "scale": 2}},
    "camera": {"distance": 3}}})";

Job job_varying(const std::string& parameters, const Words& more = {}) {
    return job_from(kBareJob, Words{"parameters={" + parameters + "}"} + more);
}

SceneDescription scene_of(const Job& job, std::uint64_t id) {
    const PlannedFrame planned = Planner(job).plan(id);
    if (!planned.scene) throw InputError(planned.error);
    return *planned.scene;
}

TEST_CASE("a parameter sets a value, a component, a key left at its default, or the camera") {
    const Job job = job_varying(
        R"("objects.subject.position.2": {"each": [1, 5]}, "environment.color": {"choice": [[1, 2, 3]]},
        "materials.floor.roughness": {"choice": [0.125]}, "camera.azimuth": {"each": [0, 90]})");
    const SceneDescription scene = scene_of(job, 1);
    CHECK(scene.objects[1].placement.position == Double3{0, 0, 5});
    CHECK(scene.environment.color == Double3{1, 2, 3});
    MaterialSpec floor;
    scene.materials.at(0)->edits.apply(floor);
    CHECK(floor[Property::roughness].factor.x == 0.125);
    CHECK(describe_frame(job, 2).camera->camera_to_world.position == near({0, 3, 0}));
}

TEST_CASE("a path that names nothing is refused, with the nearest match") {
    const auto fault = [](const std::string& path) {
        return refusal([&] { job_varying('"' + path + R"(": {"uniform": [1, 2]})"); });
    };
    CHECK(fault("objects.subjet.scale") == has(R"(did you mean "subject"?)"));
    CHECK(fault("objects.subject.scal") == has(R"(did you mean "scale"?)"));
    CHECK(fault("objects.subject.scal") == has("job.json"));
    CHECK(fault("enviroment.rotation") == has(R"(did you mean "environment"?)"));
    CHECK(fault("lights.key.radiance") != "accepted");
    CHECK(fault("objects.subject.position.3") != "accepted");
    CHECK(fault("objects.item*.scale") == has("matches none of the scene's objects"));
    CHECK(fault("render.spp") == has("can vary only the scene"));
    CHECK(fault("scene.environment.rotation") == has(R"(leave out "scene.")"));
    CHECK(fault("version") != "accepted");
}

TEST_CASE("values that a parameter cannot give are refused when the job is read") {
    const auto fault = [](const std::string& values) {
        return refusal([&] { job_varying(R"("materials.floor.roughness": )" + values); });
    };
    CHECK(fault(R"({"uniform": [0, 2]})") == has("from 0 to 1"));
    CHECK(fault(R"({"uniform": [1, 0]})") == has("must be [low, high]"));
    CHECK(fault(R"({"log_uniform": [0, 1]})") == has("must be above 0"));
    CHECK(fault(R"({"normal": [0.5, -1]})") == has("sigma cannot be negative"));
    CHECK(fault(R"({"each": [0.1, 0.2, 7]})") == has("not 7"));
    CHECK(fault(R"({"each": [0.1, 1, 1.0]})") == has("entries 2 and 3 are both 1"));
    CHECK(fault(R"({"choice": [0, 1], "weights": [1]})") ==
          has("has 1 entries, but the choice has 2"));
    CHECK(fault(R"({"random_rotation": true})") == has("is for an object's rotation"));
    CHECK(fault(R"({"uniform": [0, 1], "normal": [0, 1]})") != "accepted");
    CHECK(fault("{}") != "accepted");
    CHECK(refusal([] {
              job_varying(R"("environment.rotation": {"uniform": [0, 9]})",
                          {"scene.environment.rotation=5"});
          }) == has("has no effect, because the parameter"));
}

TEST_CASE("an entry that is an object is merged in, and its categories are the job's") {
    const Scratch scratch;
    const json each = {
        {"list", scratch.write("lists/a.jsonl", R"({"file": "z.glb", "category": "zebra"}
        {"file": "sub/a.obj", "category": "ant", "scale": 3}
        "plain.ply")")}};
    for (const std::string name : {"objects.subject", "objects.subject.file"}) {
        const Job job = job_varying('"' + name + R"(": {"each": )" + each.dump() + "}",
                                    {"scene.objects.floor.category=floor"});
        CHECK(job.categories == CategoryNames{{1, "ant"}, {2, "floor"}, {3, "zebra"}});
        const ObjectDescription first = *scene_of(job, 0).objects[1].description;
        const ObjectDescription second = *scene_of(job, 1).objects[1].description;
        CHECK(std::array{first.category_id, second.category_id,
                         scene_of(job, 2).objects[1].description->category_id} ==
              std::array{3u, 1u, 0u});
        CHECK(scene_of(job, 0).objects[1].placement.x.x == 2);
        CHECK(scene_of(job, 1).objects[1].placement.x.x == 3);
        CHECK(second.file->path == scratch / "lists/sub/a.obj");
    }
    CHECK(refusal([&] {
              job_varying(R"("objects.subject": {"each": )" + each.dump() + "}",
                          {R"(categories=["ant", "zebu"])"});
          }) == has(R"("zebra" is not among the job's categories)"));
}

TEST_CASE("a bad list is refused with its file and line") {
    const Scratch scratch;
    const auto fault = [&](const std::string& name, const std::string& text) {
        return refusal([&] {
            job_varying(R"("objects.subject": {"each": )" +
                        json{{"list", scratch.write(name, text)}}.dump() + "}");
        });
    };
    CHECK(fault("a.jsonl", "\"a.glb\"\n\n{\"file\": }\n") == has("a.jsonl: line 3"));
    CHECK(fault("a.jsonl", "\"a.glb\"\n{\"fle\": \"b.glb\"}\n") == has(R"(did you mean "file"?)"));
    CHECK(fault("a.txt", "# nothing\n") == has("a.txt: has no entries"));
    CHECK(fault("a.txt", "a.glb\nb.glb\n./a.glb\n") == has("entries 1 and 3"));
    CHECK(fault("a.txt", "not-there.glb\n") == "accepted");
}

TEST_CASE("a pattern draws for each object on its own, and a disabled object keeps its id") {
    const Job job = job_varying(
        R"("objects.*.position": {"uniform": [[0, 0, 0], [1, 1, 1]]}, "objects.floor.enabled": {"each": [true, false]})");
    CHECK(values_of(job, "objects.floor.position")[0] !=
          values_of(job, "objects.subject.position")[0]);
    CHECK(scene_of(job, 0).objects.size() == 2);
    REQUIRE(scene_of(job, 1).objects.size() == 1);
    CHECK(scene_of(job, 1).objects[0].description->id == 2);
}

TEST_CASE("a setting that does nothing is refused or warned of") {
    CHECK(refusal([] {
              job_varying(R"("environment.file": {"each": ["a.hdr"]})",
                          {"scene.environment.color=1"});
          }) == has("has no effect"));
    const auto warning = [](const std::string& parameters, const Words& more) {
        const Words warnings = job_varying(parameters, more).warnings;
        return warnings.empty() ? "none" : warnings[0];
    };
    const std::string orbit = R"(views={"sampler": "orbit", "count": 2, "distance": 2})";
    CHECK(warning("", {orbit, "scene.camera.fov_x=30"}) == "none");
    CHECK(warning("", {orbit, "scene.camera.fov_x=30", "views.fov_x=50"}) ==
          has("--set scene.camera.fov_x: has no effect"));
    CHECK(warning("", {orbit, R"(scene.camera={"look_at": [0, 0, 3]})"}) ==
          has("looks at the origin"));
    CHECK(warning("", {"render.background=1"}) == has("does not show unless"));
    CHECK(warning(R"("materials.floor.metallic": {"each": [0, 1]})", {}) == "none");
    CHECK(warning(R"("materials.spare.metallic": {"each": [0, 1]})",
                  {"scene.materials.spare={}"}) == has("no object has that material"));
}

TEST_CASE("common slips get a message that says what to write") {
    const auto fault = [](const std::string& set) {
        return refusal([&] { load_job("configs/object_list.json", {set}); });
    };
    const std::string files = R"(parameters."objects.subject.file".each.files=)";
    CHECK(fault(files + "scenes/meshes") == has("add /**"));
    CHECK(fault(files + "scenes/meshes/*.{obj,glb}") == has("no braces"));
    CHECK(fault(files + "~/no-such-folder/*").find('~') == std::string::npos);
    CHECK(fault("parameters.objects.subject.file.each.files=a") ==
          has(R"('parameters."objects.subject.file"...')"));
    CHECK(fault("scene.environment.file=scenes/skies/noon.hdr") ==
          has("add --set scene.environment.color=null"));
    CHECK(fault("scene.objects.subjct.scale=2") == has(R"(did you mean "subject"?)"));
    CHECK(fault(R"(outputs.color_4spp=["exr"])") == has("render.noisy_spp"));
    CHECK(fault(R"(parameters."objects.subject.file".each=["a.glb", {"uid": 1}])") ==
          has("in entry 2"));
}

TEST_CASE("the last frame of 120 million is planned from its id, with no asset there") {
    const Scratch scratch;
    std::string lines;
    for (int i = 0; i < 800'000; ++i) lines += std::to_string(i) + ".glb\n";
    const Job job =
        job_varying(R"("objects.subject.file": {"each": )" +
                        json{{"list", scratch.write("all.txt", lines)}}.dump() + "}",
                    {R"(views={"sampler": "hammersley", "count": 150, "distance": 2})"});
    CHECK(job.frame_count() == 120'000'000);
    const FrameDescription frame = describe_frame(job, 119'999'999);
    CHECK(frame.view == 149);
    CHECK(frame.parameters == R"({"objects.subject.file":"799999.glb"})");
}

}  // namespace
}  // namespace raymill::test
