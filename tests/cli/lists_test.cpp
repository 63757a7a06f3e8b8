// File lists that a dataset keeps.
#include "base/file.h"
#include "support/dataset.h"

namespace raymill::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

struct ListedJob {
    Scratch scratch;
    fs::path out = scratch / "out";

    ListedJob() {
        for (const char* name : {"b", "c", "d"}) add(name);
        scratch.write("in/skies.jsonl", "{\"color\": 1}\n{\"color\": [0, 0, 1]}\n");
        scratch.write("in/job.json", R"({
            "scene": {"objects": {"a": {}}, "camera": {"distance": 3, "elevation": 40}},
            "parameters": {"objects.a.file": {"each": {"files": "*.obj"}}, "environment": {"each": {"list": "skies.jsonl"}}},
            "render": {"width": 8, "height": 8, "spp": 2}})");
    }

    void add(const std::string& name) const {
        scratch.write("in/" + name + ".obj", "v 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 2 3\n");
    }

    Words render(const fs::path& to, const std::string& folder = "in") const {
        return {program(), "render", scratch / folder / "job.json", "-o", to, "--device", "cpu"};
    }
};

TEST_CASE("a resumed run keeps to the lists that it started with, on every rank") {
    const ListedJob job;
    REQUIRE(run(job.render(job.scratch / "whole") + with_set({"draws=2"})).code == 0);
    REQUIRE(run(job.render(job.out) + Words{"--frames", "1"}).code == 0);
    const json lists = json::parse(read_file(job.out / "dataset.json"))["lists"];
    CHECK(read_file(job.out / lists["objects.a.file"]["path"].get<std::string>()) ==
          "b.obj\nc.obj\nd.obj\n");

    job.add("a");
    fs::remove(job.scratch / "in/skies.jsonl");
    const Finished resumed = run(mpirun(2) + job.render(job.out) + with_set({"draws=2"}));
    CHECK(resumed.code == 0);
    CHECK(resumed.err == has("objects.a.file keeps to the list of 3 entries"));
    check_same_dataset(job.out, job.scratch / "whole");
    CHECK(json::parse(
              run({program(), "plan", job.scratch / "in/job.json", "-o", job.out, "--summary"})
                  .out)["frames"] == 6);
}

TEST_CASE("a listed file that is missing fails its own frames, and is told of once") {
    const ListedJob job;
    REQUIRE(run(job.render(job.out) + Words{"--frames", "2"}).code == 0);
    fs::remove(job.scratch / "in/b.obj");
    const Finished resumed = run(job.render(job.out));
    CHECK(resumed.code == 3);
    CHECK(resumed.err == has("b.obj"));
    CHECK(resumed.err.find("b.obj") == resumed.err.rfind("b.obj"));
    for (const json& record : read_manifest(job.out))
        CHECK((record["status"] == "failed") ==
              (record["parameters"]["objects.a.file"] == "b.obj"));
}

TEST_CASE("files of one name from two lists each have their checksum in the manifest") {
    const ListedJob job;
    const fs::path other = job.scratch.write("other/b.obj", "v 0 0 0\nv 2 0 0\nv 0 0 1\nf 1 2 3\n");
    REQUIRE(run(job.render(job.out) +
                with_set({"scene.objects.z={}",
                          R"(parameters."objects.z.file".each.files=)" + other.string()}))
                .code == 0);
    CHECK(read_manifest(job.out).at(0)["inputs"] ==
          json{{"b.obj", checksum_text(hash_bytes(read_file(job.scratch / "in/b.obj")))},
               {"b.obj (scene.objects.z.file)", checksum_text(hash_bytes(read_file(other)))}});
}

TEST_CASE("inputs may be mounted elsewhere, but a list from there must be the same") {
    const ListedJob job;
    REQUIRE(run(job.render(job.out) + Words{"--frames", "0"}).code == 0);
    fs::rename(job.scratch / "in", job.scratch / "moved");
    CHECK(run(job.render(job.out, "moved") + Words{"--frames", "1"}).code == 0);

    fs::copy(job.scratch / "moved/b.obj", job.scratch / "moved/a.obj");
    const auto before = files_below(job.out);
    const Finished refused = run(job.render(job.out, "moved"));
    CHECK(refused.code == 2);
    CHECK(refused.err == has("matches other files"));
    CHECK(files_below(job.out) == before);
}

TEST_CASE("a dataset whose header lacks the keys of later releases resumes") {
    const ListedJob job;
    REQUIRE(run(job.render(job.scratch / "whole")).code == 0);
    REQUIRE(run(job.render(job.out) + Words{"--frames", "0"}).code == 0);
    json header = json::parse(read_file(job.out / "dataset.json"));
    for (const char* key : {"lists", "depth_scale"}) CHECK(header.erase(key) == 1);
    for (const char* key : {"noisy_spp", "denoise", "depth_scale", "exr"})
        CHECK(header["job"]["render"].erase(key) == 1);
    CHECK(header["job"]["scene"]["objects"]["a"].erase("enabled") == 1);
    job.scratch.write("out/dataset.json", header.dump());
    fs::remove_all(job.out / "lists");
    CHECK(run(job.render(job.out)).code == 0);
    check_same_dataset(job.out, job.scratch / "whole");
}

TEST_CASE(
    "a kept list that is damaged is never used, and is written again if its source still agrees") {
    const ListedJob job;
    REQUIRE(run(job.render(job.out) + Words{"--frames", "0"}).code == 0);
    const auto whole = files_below(job.out / "lists");
    for (const auto& file : whole)
        job.scratch.write("out/lists/" + file.first, "d.obj\nc.obj\nb.obj\n");
    job.add("a");
    CHECK(run(job.render(job.out)).err == has("matches other files"));
    fs::remove(job.scratch / "in/a.obj");
    CHECK(run(job.render(job.out)).code == 0);
    CHECK(files_below(job.out / "lists") == whole);
}

}  // namespace
}  // namespace raymill::test
