// The program as a user runs it, alone.
#include <csignal>

#include "base/file.h"
#include "cluster/gpu_binding.h"
#include "dataset/journal/journal.h"
#include "image/exr.h"
#include "support/dataset.h"

namespace raymill::test {
namespace {

using nlohmann::json;

TEST_CASE("a render writes its images, a manifest and a header") {
    const Scratch scratch;
    const Finished finished = run(render_command(scratch / "out"));
    REQUIRE_MESSAGE(finished.code == 0, finished.err);
    CHECK(finished.out.empty());
    CHECK(finished.err == has("rendered 12 frames"));

    const std::vector<json> records = read_manifest(scratch / "out");
    REQUIRE(records.size() == 12);
    for (std::size_t id = 0; id < records.size(); ++id) {
        CHECK(records[id]["id"] == id);
        CHECK(records[id]["status"] == "ok");
        CHECK(records[id]["split"] == (id < 10 ? "train" : "test"));
        for (const char* key : {"color.exr", "color.png"}) {
            const json& file = records[id]["files"][key];
            const std::string bytes = read_file(scratch / "out" / file["path"].get<std::string>());
            CHECK(file["bytes"] == bytes.size());
            CHECK(file["checksum"] == checksum_text(hash_bytes(bytes)));
        }
    }
    CHECK(checksum_text(hash_bytes("")) == "xxh3:2d06800538d394c2");  // from xxHash's specification
    CHECK(decode_exr(read_file(scratch / "out/color/000/000/000000011.exr")).width == 40);

    const json header = json::parse(read_file(scratch / "out/dataset.json"));
    CHECK(header["version"] == 1);
    CHECK(header["manifests"] == json::array({"manifest.jsonl"}));
    CHECK(header["job"]["render"]["spp"] == 8);
    CHECK(header["job"]["scene"].contains("objects"));
    CHECK(files_below(scratch / "out").size() == 24 + 3);
}

TEST_CASE("the manifest gives the camera in both conventions, and each object's pose") {
    const Scratch scratch;
    const auto job = scratch.write("job.json", R"({
        "scene": {"objects": {"b": {"shape": "cube", "scale": 2, "position": [1, 2, 3], "category": "box"}, "a": {"shape": "sphere"}},
                  "camera": {"position": [0, -5, 0], "K": [[7, 0, 2], [0, 8, 1], [0, 0, 1]]}},
        "render": {"width": 4, "height": 2, "spp": 1}})");
    REQUIRE(run({program(), "render", job, "-o", scratch / "out", "--device", "cpu"}).code == 0);
    const json record = read_manifest(scratch / "out").at(0);
    CHECK(record["camera"] == json::parse(R"({
        "model": "pinhole", "width": 4, "height": 2, "K": [[7, 0, 2], [0, 8, 1], [0, 0, 1]],
        "world_to_camera": [[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 5], [0, 0, 0, 1]],
        "camera_to_world_opengl": [[1, 0, 0, 0], [0, 0, -1, -5], [0, 1, 0, 0], [0, 0, 0, 1]]})"));
    CHECK(record["objects"][1] ==
          json::parse(R"({"id": 2, "name": "b", "category": "box", "bbox": null, "pixels": 0,
        "object_to_world": [[2, 0, 0, 1], [0, 2, 0, 2], [0, 0, 2, 3], [0, 0, 0, 1]]})"));
    CHECK(record["worker"]["device"] == "cpu");
}

TEST_CASE("the same command renders only what is missing, and more draws extend a dataset") {
    const Scratch scratch;
    const Words more = {"--set", "draws=2"};
    REQUIRE(run(render_command(scratch / "whole") + more).code == 0);
    const Words command = render_command(scratch / "out");
    REQUIRE(run(command + Words{"--frames", "2-4,9"}).code == 0);
    CHECK(read_manifest(scratch / "out").size() == 4);
    CHECK(run(command).err == has("rendering 8 frames (4 done before)"));
    CHECK(run(command + more).err == has("rendered 12 frames"));
    check_same_dataset(scratch / "out", scratch / "whole");
    CHECK(read_file(scratch / "out/dataset.json") == read_file(scratch / "whole/dataset.json"));

    const auto before = files_below(scratch / "out");
    std::filesystem::remove(scratch / "out/manifest.jsonl");
    CHECK(run(command).err == has("nothing to render"));
    CHECK(files_below(scratch / "out") == before);
}

TEST_CASE("a frame whose file was deleted is rendered again") {
    const Scratch scratch;
    REQUIRE(run(render_command(scratch / "out")).code == 0);
    const auto before = files_below(scratch / "out/color");
    std::filesystem::remove(scratch / "out/color/000/000/000000007.png");
    CHECK(run(render_command(scratch / "out")).err == has("rendered 1 frame "));
    CHECK(files_below(scratch / "out/color") == before);
    CHECK(read_manifest(scratch / "out").size() == 12);
}

TEST_CASE("a run that is stopped or killed resumes to the same dataset") {
    const Scratch scratch;
    const Words more = {"--set", "draws=100000", "--set", "render.spp=1"};  // too many to finish
    const Words command = render_command(scratch / "out") + more;
    for (const int signal : {SIGTERM, SIGKILL, SIGINT, SIGKILL, SIGUSR1, SIGKILL}) {
        const std::size_t done = index_journals(scratch / "out").entries.size();
        Process process(command);
        wait_for_frames(scratch / "out", done + 1);
        process.signal(signal);
        CHECK(process.wait().code == (signal == SIGKILL ? 128 + SIGKILL : 75));
        if (signal != SIGKILL) CHECK(read_manifest(scratch / "out").size() > done);
    }
    check_resumes({}, scratch / "out", more);
}

TEST_CASE("the same command started twice at once harms nothing") {
    const Scratch scratch;
    const Words more = {"--set", "draws=4"};
    REQUIRE(run(render_command(scratch / "whole") + more).code == 0);
    Process first(render_command(scratch / "out") + more);
    Process second(render_command(scratch / "out") + more);
    CHECK(first.wait().code == 0);
    CHECK(second.wait().code == 0);
    check_same_dataset(scratch / "out", scratch / "whole");
}

TEST_CASE("bad input exits with 2 and writes nothing") {
    const Scratch scratch;
    const std::string broken = scratch.write("broken.ply", "ply\nformat ascii 1.0\n");
    const std::vector<std::pair<Words, std::string>> cases = {
        {{"--set", "render.spp=0"}, "showcase.json: --set render.spp: must be"},
        {{"--set", "scene.environment={\"file\": \"gone.hdr\"}"},
         "scene.environment.file: gone.hdr: No such file"},
        {{"--set", "scene.environment={\"file\": \"README.md\"}"}, "README.md: is neither"},
        {{"--set", "scene.objects.x.file=" + broken},
         "scene.objects.x.file: " + broken + ": is truncated"},
        {{"--frames", "12"}, "--frames: there is no frame 12"},
        {{"--frames", ""}, "--frames"},
        {{"--spp", "4"}, "--spp"}};
    for (const auto& each : cases) {
        const Finished finished = run(render_command(scratch / "out") + each.first);
        CHECK(finished.code == 2);
        CHECK(finished.err == has(each.second));
        CHECK_FALSE(exists(scratch / "out"));
    }
    CHECK(run({program()}).code == 2);
    CHECK(run({program(), "render", "configs/cornell.json"}).code == 2);
    CHECK(run({program(), "render", "--help"}).out == has("--frames"));
    CHECK(run({program(), "--version"}).out == has("CUDA: "));
}

TEST_CASE("a dataset refuses another job or changed inputs, and takes moved ones") {
    const Scratch scratch;
    const auto sky = [&](const char* name, double value) {
        const auto file =
            scratch.write(name, make_exr(2, 1, [&](uint32_t, uint32_t) { return grey(value); }));
        return render_command(scratch / "out") + Words{"--set", "scene.environment.color=null",
                                                       "--set",
                                                       "scene.environment.file=" + file.string()};
    };
    REQUIRE(run(sky("a/sky.exr", 1) + Words{"--frames", "0"}).code == 0);
    const auto before = files_below(scratch / "out");
    const Finished other = run(sky("a/sky.exr", 1) + Words{"--set", "seed=5"});
    CHECK(other.code == 2);
    CHECK(other.err == has("a different job: seed is 5, but was 0"));
    CHECK(run(sky("a/sky.exr", 2)).err ==
          has("the file that scene.environment.file names has other contents"));
    CHECK(files_below(scratch / "out") == before);
    CHECK(run(sky("b/sky.exr", 1)).code == 0);
}

TEST_CASE("a write that fails ends the run with 1, names the file, and leaves nothing partial") {
    const Scratch scratch;
    const Words command = render_command(scratch / "out") + Words{"--set", "render.width=400"};
    REQUIRE(run(command + Words{"--frames", "0"}).code == 0);
    const auto before = files_below(scratch / "out/color");
    const Finished full = run(Words{"prlimit", "--fsize=8000"} + command);
    CHECK(full.code == 1);
    CHECK(full.err == has("cannot write: File too large"));
    CHECK(files_below(scratch / "out/color") == before);
    CHECK(run(command).code == 0);
    CHECK(read_manifest(scratch / "out").size() == 12);
    CHECK(run(render_command(scratch.write("file", "") / "out")).code == 1);
}

TEST_CASE("with no GPU in sight, auto takes the CPU only without a driver or a Slurm job") {
    const Scratch scratch;
    const Words command = {"CUDA_VISIBLE_DEVICES=",
                           program(),
                           "render",
                           "scenes/cornell.json",
                           "-o",
                           scratch / "out",
                           "--set",
                           "render={\"width\": 4, \"height\": 4}"};
    for (const Words& failing :
         {Words{"SLURM_JOB_ID=1"} + command, command + Words{"--device", "cuda"}}) {
        const Finished finished = run(failing);
        CHECK(finished.code == 1);
        CHECK(finished.err == has("no usable GPU: "));
        CHECK_FALSE(exists(scratch / "out"));
    }
    const Finished finished = run(command);
    CHECK(finished.code == (has_nvidia_driver() ? 1 : 0));
    CHECK(finished.err == has(has_nvidia_driver() ? "no usable GPU: " : "renders on the CPU"));
}

}  // namespace
}  // namespace raymill::test
