// The real device code, on eight fake GPUs; see tests/fake_cuda.
#include <set>

#include "base/file.h"
#include "support/assets.h"
#include "support/gltf.h"

namespace raymill::test {
namespace {

namespace fs = std::filesystem;

struct FakeGpus {
    AssetJob job;

    explicit FakeGpus(const Words& settings = {})
        : job({"a", "b", "c", "d", "e", "f", "g", "h"}, settings) {
        add_textured("b", 2);
    }

    void add_textured(const std::string& name, uint32_t side) const {
        job.scratch.write(
            "in/" + name + ".png",
            make_png(side, std::vector<Rgba>(std::size_t{side} * side, {9, 99, 9, 255})));
        job.add(name, "map_Kd " + name + ".png");
    }

    Words log() const { return {"FAKE_CUDA_LOG=" + (job.scratch / "log").string()}; }

    // "<rank> <GPU>" for each GPU that was touched since the last call.
    std::multiset<std::string> touched() const {
        std::multiset<std::string> lines;
        std::istringstream text(read_file(job.scratch / "log"));
        for (std::string line; std::getline(text, line);) lines.insert(line);
        fs::remove(job.scratch / "log");
        return lines;
    }
};

using Touched = std::multiset<std::string>;

TEST_SUITE("fake") {
    TEST_CASE(
        "a stream from two GPUs is in order, touches no other, and ends with 1 if one is lost") {
        const FakeGpus gpus({"draws=10"});
        Words command = gpus.job.render_on_fake_gpu("cuda:1,3");
        command[4] = "-";
        const Finished streamed = run(gpus.log() + command);
        REQUIRE(streamed.code == 0);
        CHECK(gpus.touched() == Touched{"0 1", "0 3"});
        const Finished listed =
            run({"tar", "tf", gpus.job.scratch.write("stream.tar", streamed.out)});
        std::istringstream names(listed.out);
        int next = 0;
        for (std::string name; names >> name;) {
            CHECK(std::stoi(name) == next);
            next += name.ends_with(".json") ? 1 : 0;
        }
        CHECK(next == 480);

        command[6] = "cuda:3";
        const Finished lost = run(Words{"FAKE_CUDA_FAIL=3 700 20"} + command);
        CHECK(lost.code == 1);
        CHECK(count_in(lost.err, "Run the same command again") == 0);
        CHECK_FALSE(fs::exists("journals"));
    }

    TEST_CASE("each rank touches only its own GPU, however they are presented") {
        const FakeGpus gpus;
        int runs = 0;
        // The script sets what a rank sees, from its number in $r.
        const auto touched = [&](int ranks, const std::string& script,
                                 const std::string& device = "cuda") {
            const std::string folder = std::to_string(++runs);
            const Finished finished = run(
                gpus.log() + (ranks > 0 ? mpirun(ranks) : Words{}) +
                Words{"sh", "-c", "r=$OMPI_COMM_WORLD_RANK; " + script + R"( exec "$@")", "sh"} +
                gpus.job.render_on_fake_gpu(device, folder));
            REQUIRE_MESSAGE(finished.code == 0, finished.err);
            gpus.job.check_whole(folder);
            Touched lines = gpus.touched();
            for (const nlohmann::json& record : read_manifest(gpus.job.scratch / folder))
                CHECK(lines.contains(record["worker"]["rank"].dump() + ' ' +
                                     record["worker"]["device"].get<std::string>().back()));
            return lines;
        };
        CHECK(touched(8, "") == Touched{"0 0", "1 1", "2 2", "3 3", "4 4", "5 5", "6 6", "7 7"});
        CHECK(touched(3, "CUDA_VISIBLE_DEVICES=$((7 - r))") == Touched{"0 7", "1 6", "2 5"});
        CHECK(touched(2, "CUDA_VISIBLE_DEVICES=GPU-00000006-0000,GPU-00000004-0000") ==
              Touched{"0 6", "1 4"});
        CHECK(touched(4, "CUDA_VISIBLE_DEVICES=$((r % 2 * 4)),$((r % 2 * 4 + 1))") ==
              Touched{"0 0", "1 5", "2 1", "3 4"});
        CHECK(touched(2, "", "cuda:5,2") == Touched{"0 5", "1 2"});
        CHECK(touched(0, "", "cuda:1,3") == Touched{"0 1", "0 3"});
        CHECK(touched(0, "CUDA_VISIBLE_DEVICES=2,4,6", "cuda:2") == Touched{"0 6"});
    }

    TEST_CASE("the time of a GPU that has no frame is idle, and no wait for the disk") {
        const AssetJob job({"a"}, {"render.spp=4096"});
        const std::string log =
            run(job.render_on_fake_gpu("cuda:0,1") + Words{"--frames", "0"}).err;
        const auto number_after = [&](const std::string& words) {
            return std::stod(log.substr(log.find(words) + words.size()));
        };
        CHECK(log == has("(means of 2 devices)"));
        CHECK(number_after("the disk, with ") >= number_after("starting and ") - 0.01);
    }

    TEST_CASE("devices shows what each rank would take, and starts no GPU") {
        const FakeGpus gpus;
        const Words devices = {program("raymill_fake_cuda"), "devices", "--device", "cuda"};
        const Finished finished =
            run(gpus.log() + Words{"CUDA_VISIBLE_DEVICES=4,6"} + mpirun(3) + devices);
        CHECK(finished.code == 0);
        CHECK(count_in(finished.out, "cuda:0 (GPU-00000004, Fake)") == 2);
        CHECK(count_in(finished.out, "cuda:1 (GPU-00000006, Fake)") == 1);
        CHECK(count_in(finished.err, "3 ranks share 2 GPUs") == 1);
        CHECK_FALSE(exists(gpus.job.scratch / "log"));
        const Finished alone = run(devices + Words{"--json"});
        CHECK(nlohmann::json::parse(alone.out)["devices"][0]["device"] == "GPU-00000000");
        CHECK(alone.err == has("7 of the 8 GPUs"));
    }

    TEST_CASE(
        "a cap on memory is kept and changes no byte, and an asset that cannot fit fails alone") {
        const FakeGpus gpus({"render.width=48", "render.height=48", "render.spp=40",
                             "render.bounces=1", "views.count=1", R"(outputs.albedo=["exr"])"});
        gpus.add_textured("c", 1600);
        gpus.add_textured("e", 2100);
        // The GPU itself would refuse more, and the whole frame's paths alone take 16 MB.
        const Finished capped = run(Words{"FAKE_CUDA_MEMORY=32"} + gpus.job.render_on_fake_gpu() +
                                    Words{"--gpu-memory", "16M"});
        CHECK(capped.code == 3);
        CHECK(gpus.job.failures() == std::map<std::string, std::string>{
                                         {"e.obj",
                                          "2 e.obj: the scene takes 17 MiB, and does not fit with "
                                          "its frames in the 16 MiB that --gpu-memory allows"}});
        const Words retry = gpus.job.render_on_fake_gpu() + Words{"--retry-failed"};
        CHECK(run(Words{"FAKE_CUDA_MEMORY=16"} + retry).err == has("16 MiB of the GPU"));
        CHECK(run(retry).code == 0);
        gpus.job.check_whole();

        const Finished large = run(gpus.job.render_on_fake_gpu("cuda", "large") +
                                   with_set({"render.width=2000", "render.height=2000"}) +
                                   Words{"--gpu-memory", "16M"});
        CHECK(large.code == 1);
        CHECK(large.err == has("A frame alone takes"));
    }

    TEST_CASE("an asset that faults or hangs the GPU ends one run, and fails alone in the next") {
        for (const char* material : {"Pm 0.125", "Pm 0.375"}) {
            const FakeGpus gpus;
            gpus.job.add("d", material);
            const Words command = gpus.job.render_on_fake_gpu() + Words{"--timeout", "2"};
            CHECK(run(mpirun(2) + command).code == 1);
            CHECK(gpus.job.status()["failed"] == 0);
            const Finished again = run(mpirun(2) + command);
            CHECK(again.code == 3);
            CHECK(again.err == has("is first retried on its own"));
            REQUIRE(gpus.job.failures().size() == 1);
            CHECK(gpus.job.failures()["d.obj"] ==
                  has("6 d.obj: faulted the GPU in frame 9, and again when that was tried alone"));
            CHECK(count_in(run(command + with_set({"draws=2"})).err, "first retried on its own") ==
                  0);
            CHECK(gpus.job.status()["failed"] == 12);

            gpus.job.add("d");
            CHECK(run(command + with_set({"draws=2"}) + Words{"--retry-failed"}).code == 0);
        }
    }

    TEST_CASE("a GPU that is lost or faults ends every rank with 1") {
        // Far more frames than the sound ranks can finish before they hear of it.
        const FakeGpus gpus({"draws=100000"});
        for (const char* error : {"999", "700"}) {
            const Finished lost = run(Words{std::string("FAKE_CUDA_FAIL=1 ") + error + " 5"} +
                                      mpirun(3) + gpus.job.render_on_fake_gpu());
            CHECK(lost.code == 1);
            CHECK(lost.err == has("error: rank 1 on "));
            CHECK(count_in(lost.err, std::string("CUDA error ") + error) == 1);
        }
    }

    TEST_CASE("a GPU that faults by itself gets no asset blamed") {
        const FakeGpus gpus({"draws=10"});
        const Words command = gpus.job.render_on_fake_gpu();
        for (const char* waits : {"1", "3", "4", "6", "7", "7", "7", "8", "12", "30", "30"})
            CHECK(run(Words{std::string("FAKE_CUDA_FAIL=0 700 ") + waits} + command).code == 1);
        CHECK(run(Words{"FAKE_CUDA_FAIL=0 700 1"} + command).err == has("even on a plain sphere"));
        CHECK(gpus.job.status()["suspect_ids"] != "");
        CHECK(run(command).code == 0);
        gpus.job.check_whole();
    }

    TEST_CASE(
        "a fault that a parameter causes fails its variant, and not a mesh that has rendered") {
        const AssetJob job(
            {"a"}, {R"(parameters."objects.a.material_overrides.metallic".each=[0, 0.125, 1])",
                    R"(parameters."environment.color".each=[1])"});
        CHECK(run(job.render_on_fake_gpu()).code == 1);
        CHECK(run(job.render_on_fake_gpu()).code == 3);
        CHECK(job.status()["failures"][0]["ids"] == "3-5");
        CHECK(job.status()["done"] == 6);
    }

    TEST_CASE("another back end, GPU model or version needs --allow-mixed") {
        const AssetJob job;
        const auto needs_flag = [&](const Words& command, const char* frames, const char* cause) {
            const auto before = files_below(job.out);
            const Finished refused =
                run(command + Words{"--frames", frames} + with_set({"draws=3"}));
            CHECK(refused.code == 2);
            CHECK(refused.err == has(cause));
            CHECK(files_below(job.out) == before);
            CHECK(run(command + Words{"--frames", frames, "--allow-mixed"}).code == 0);
        };
        REQUIRE(run(job.render_on_fake_gpu() + Words{"--frames", "0"}).code == 0);
        needs_flag(job.render(), "1", "on Fake, and this is raymill");
        needs_flag(Words{"FAKE_CUDA_MODEL=Other"} + job.render_on_fake_gpu("cuda:7"), "2",
                   "on Other");
        needs_flag(Words{"FAKE_CUDA_MODEL=Other"} + job.render_on_fake_gpu("cuda:0,7"), "3",
                   "both Fake and Other");
        nlohmann::json header = nlohmann::json::parse(read_file(job.out / "dataset.json"));
        header["renderer"]["build"] = "0.0.1";
        job.scratch.write("out/dataset.json", header.dump());
        needs_flag(job.render_on_fake_gpu(), "4", "started with raymill 0.0.1");
        header["renderer"]["build"] = "0.1.0";  // An earlier release needs no flag.
        job.scratch.write("out/dataset.json", header.dump());
        CHECK(run(job.render_on_fake_gpu() + Words{"--frames", "6"}).code == 0);
        header.erase("renderer");
        job.scratch.write("out/dataset.json", header.dump());
        needs_flag(job.render(), "5", "on Fake");
        CHECK(run(job.render() + Words{"--frames", "0-5"}).err == has("nothing to render"));
    }
}

TEST_CASE("four ranks on one GPU, killed and resumed under two caps, equal one rank" *
          doctest::test_suite("gpu")) {
    const AssetJob job({"a", "b", "c", "d", "e", "f", "g", "h"},
                       {"draws=4", "render.width=160", "render.height=120", "render.spp=100",
                        R"(outputs.albedo=["exr"])"});
    const auto on_gpu = [&](const std::string& folder) {
        Words command = job.render(folder);
        command[6] = "cuda:0";
        return command;
    };
    REQUIRE(run(on_gpu("alone")).code == 0);
    for (const char* cap : {"24M", "1G"}) {
        const Words capped = on_gpu("out") + Words{"--gpu-memory", cap};
        for (const long step : {30, 75})
            CHECK(run(mpirun(4) + job.inject_fault("kill", step) + capped).code == 137);
        CHECK(job.status()["missing"] > 0);
        REQUIRE(run(mpirun(4) + capped).code == 0);
        check_same_dataset(job.out, job.scratch / "alone");
        fs::remove_all(job.out);
    }
}

}  // namespace
}  // namespace raymill::test
