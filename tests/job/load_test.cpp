#include <nlohmann/json.hpp>

#include "job/format/identity.h"
#include "job/job.h"
#include "support/check.h"
#include "support/files.h"

namespace raymill::test {
namespace {

using Overrides = std::vector<std::string>;

constexpr const char* kJob = R"({
    "scene": {"materials": {"floor": {}}, "objects": {"a.b": {"shape": "cube"}}, "camera": {"distance": 3}},
    "views": [{"sampler": "orbit", "count": 4, "distance": 2, "elevation": 10}]})";

Job load(const std::string& text, const Overrides& overrides = {}) {
    const Scratch scratch;
    return load_job(scratch.write("job.json", text), overrides);
}

std::string fault(const char* from, const char* to) {
    return refusal([&] { load(replaced(kJob, from, to)); });
}

std::string fault_of_set(const char* override_text) {
    return refusal([&] { load(kJob, {override_text}); });
}

TEST_CASE("a job needs only a scene, and a scene file is a job") {
    for (const char* text :
         {R"({"scene": {"camera": {"distance": 1}}})", R"({"camera": {"distance": 1}})"}) {
        const Job job = load(text);
        CHECK(std::array{job.render.width, job.render.height, job.render.samples,
                         job.render.bounces} == std::array{512u, 512u, 128u, 7u});
        CHECK_FALSE(job.render.clamp.has_value());
        CHECK(job.frame_count() == 1);
        REQUIRE(job.outputs.size() == 1);
        CHECK(job.outputs[0].extension() == "exr");
    }
}

TEST_CASE("a wrong key, type or range is refused with the file and the key") {
    CHECK(fault("elevation", "elevaton") ==
          has(R"(job.json: views[0].elevaton: unknown key; did you mean "elevation"?)"));
    CHECK(fault("\"count\": 4", "\"count\": 0") ==
          has("job.json: views[0].count: must be a whole number from 1 to"));
    CHECK(fault("\"count\": 4", "\"count\": 4.5") == has("views[0].count: must be a whole number"));
    CHECK(fault("\"count\": 4", "\"count\": \"4\"") == has(", not \"4\""));
    CHECK(fault("\"count\": 4,", "") == has(R"(views[0]: the key "count" is missing)"));
    CHECK(fault(": 10", ": null") ==
          has("views[0].elevation: must be a number from -90 to 90, or a distribution"));
    CHECK(fault("orbit", "orbits") ==
          has(R"(views[0].sampler: unknown value "orbits"; did you mean "orbit"?)"));
    CHECK(fault("cube", "torus") ==
          has(R"(scene.objects."a.b".shape: unknown value "torus"; expected one of: rectangle)"));
    CHECK(fault("\"cube\"", R"("cube", "scale": [1, 2])") ==
          has("scale: must be a list of 3 numbers, not [1,2]"));
    CHECK(fault("\"cube\"", R"("cube", "scale": [1, 0, 1])") == has("scale: must not be 0"));
    CHECK(fault("\"cube\"", R"("cube", "material": "flor")") ==
          has(R"(no material is named "flor"; did you mean "floor"?)"));
    CHECK(fault("\"cube\"", R"("cube", "file": "a.ply")") ==
          has(R"("shape" and "file" cannot be given together)"));
    CHECK(fault(R"("shape": "cube")", "") == has(R"(needs a "shape" or a "file")"));
    CHECK(fault(R"("shape": "cube")", R"("file": "gone.ply")") ==
          has("gone.ply: No such file or directory"));
    CHECK(fault(R"("shape": "cube")", R"("file": ".")") == has("is a folder"));
    CHECK(fault("\"views\"", R"("version": 2, "view")") == has("job.json: version: is 2, but"));
    CHECK(fault("\"views\"", R"("outputs": {"color": ["png", "png"]}, "views")") ==
          has("outputs.color[1]: \"png\" is listed twice"));
    CHECK(fault("\"views\"", R"("draws": 4000000000, "views")") == has("draws: with 4 views"));
    CHECK(refusal([] { load("{}"); }) == has(R"(job.json: the key "scene" is missing)"));
    CHECK(refusal([] { load("[1]"); }) == has("job.json: must be an object"));
    CHECK(refusal([] { load_job("no/such.json"); }) == "no/such.json: No such file or directory");
}

TEST_CASE("bad JSON is refused with its line") {
    CHECK(fault("10}]", "10,}]") == has("job.json: line 3, column 78: a comma must not follow"));
    CHECK(fault("\"count\": 4", R"("count": 4, "count": 5)") ==
          has(R"(the key "count" is given twice)"));
    CHECK(fault("\"count\": 4", R"("count": 4, "count": 5)") == has("line 3"));
    CHECK(fault("\"count\":", "count:") == has("line 3, column 36: not valid JSON"));
    CHECK(fault(": 10", ": 1e999") == has("line 3"));
    CHECK(refusal([] { load(""); }) == has("line 1, column 1: not valid JSON"));
    CHECK(refusal([] { load(std::string(100'000, '[')); }) == has("nested more than 64 deep"));
}

TEST_CASE("a byte-order mark, comments, CRLF and 4.0 for 4 change nothing") {
    const std::string typed =
        "\xef\xbb\xbf// a note\r\n" + replaced(kJob, "\"count\": 4", "/* four */ \"count\": 4.0");
    CHECK(load(typed).resolved == load(kJob).resolved);

    std::string utf16 = "\xff\xfe";
    for (const char c : replaced(kJob, "floor", "@"))
        utf16 += c == '@' ? bytes_of<char16_t>({0xe9, 0x2764, 0xd83d, 0xde00}) : std::string{c, 0};
    CHECK(load(utf16).resolved == load(replaced(kJob, "floor", "é❤😀")).resolved);
}

TEST_CASE(
    "paths are relative to the file that holds them, or to the working directory from --set") {
    const Scratch scratch;
    const auto mesh = scratch.write("scenes/meshes/a.ply", "");
    scratch.write("scenes/s.json",
                  R"({"objects": {"a": {"file": "meshes/a.ply"}}, "camera": {"distance": 1}})");
    const auto job = scratch.write("jobs/job.json", R"({"scene": "../scenes/s.json"})");
    const auto file_of = [&](const Overrides& overrides) {
        return load_job(job, overrides).scene.objects.at(0).description->file->path;
    };
    CHECK(equivalent(file_of({}), mesh));
    CHECK(equivalent(file_of({"scene.objects.a.scale=2"}), mesh));
    CHECK(file_of({"scene.objects.a.file=CMakeLists.txt"}) == "CMakeLists.txt");
    CHECK(load_job(job, {"scene=scenes/cornell.json", "scene.objects.floor.scale=2"})
              .scene.objects.size() == 8);

    scratch.write("scenes/s.json", R"({"objects": {"a": {"shape": 7}}})");
    CHECK(refusal([&] { load_job(job); }) == has("scenes/s.json: objects.a.shape: must be one of"));
}

TEST_CASE("--set reaches list entries, quoted keys and keys left at their defaults") {
    const Job job =
        load(kJob, {"render.spp=16", "views.0.count=7", "views[0].split=test", "render.spp=32",
                    R"(scene.objects."a.b".position.2=5)", R"(scene.objects."a.b".category=x=y)",
                    R"(outputs.color=["png", "exr"])", "scene.environment.color=2",
                    "scene.environment.color.1=3"});
    CHECK(job.render.samples == 32);
    CHECK(job.view_sets.at(0).count == 7);
    CHECK(job.view_sets.at(0).split == "test");
    CHECK(job.scene.objects.at(0).placement.position == Double3{0, 0, 5});
    CHECK(job.categories == CategoryNames{{1, "x=y"}});
    CHECK(load(kJob, {R"(scene.objects."a.b"=null)"}).scene.objects.empty());
    CHECK(job.outputs.size() == 2);
    CHECK(job.scene.environment.color == Double3{2, 3, 2});
}

TEST_CASE("a bad --set is refused with the cause") {
    CHECK(fault_of_set("render.sp=1") ==
          has(R"(job.json: --set render.sp: unknown key; did you mean "spp"?)"));
    CHECK(fault_of_set("render.spp=many") == has("--set render.spp: must be a whole number"));
    CHECK(fault_of_set("rendr.spp=1") ==
          has(R"(--set rendr: unknown key; did you mean "render"?)"));
    CHECK(fault_of_set("camera.fov_x=30") == has("write --set scene.camera.fov_x=30"));
    CHECK(fault_of_set("render.spp") == has("must be PATH=VALUE"));
    CHECK(fault_of_set("render..spp=1") == has("empty key"));
    CHECK(fault_of_set("views.3.count=1") == has("views is a list of 1"));
    CHECK(fault_of_set("seed.x=1") == has("seed is 0, which has no parts"));
    CHECK(fault_of_set("outputs.color=[exr]") == has("not valid JSON"));
    CHECK(fault_of_set("views.0.split=\xff") == has("not valid UTF-8"));
}

TEST_CASE("categories are sorted unless the job fixes them") {
    const Overrides two = {
        R"(scene.objects={"a": {"shape": "cube", "category": "mug"}, "b": {"shape": "cube", "category": "cup"}})"};
    CHECK(load(kJob, two).categories == CategoryNames{{1, "cup"}, {2, "mug"}});
    CHECK(load(kJob, {two[0], R"(categories=["mug", "jar", "cup"])"}).categories.at(2) == "jar");
    CHECK(refusal([&] {
              load(kJob, {two[0], R"(categories=["mug"])"});
          }) == has("\"cup\" is not among"));
}

TEST_CASE("jobs differ by what they render, and not by how they are written") {
    const auto difference = [](const Overrides& overrides) {
        return first_difference(nlohmann::json::parse(load(kJob).resolved),
                                nlohmann::json::parse(load(kJob, overrides).resolved))
            .value_or("none");
    };
    CHECK(difference(
              {"render.spp=128.0", "draws=9", R"(scene.objects."a.b".scale=1)",
               R"(views={"elevation": 10.0, "distance": 2, "count": 4, "sampler": "orbit"})"}) ==
          "none");
    CHECK(difference({"views.0.name=train"}) == "none");
    CHECK(difference({"render.spp=16"}) == "render.spp is 16, but was 128");
    CHECK(difference({"render.clamp=5"}) == "render.clamp is 5, but was absent");
    CHECK(difference({R"(scene.objects."a.b".position.1=2)"}) ==
          R"(scene.objects."a.b".position[1] is 2, but was 0)");
    CHECK(difference({R"(views.0={"sampler": "list", "cameras": [{"distance": 1}]})"}) ==
          has("views[0] is {"));
}

}  // namespace
}  // namespace raymill::test
