// How often the whole program reads each file, and what --cache changes.
#include "base/file.h"
#include "support/assets.h"
#include "support/gltf.h"

namespace raymill::test {
namespace {

namespace fs = std::filesystem;

// Counts the loads since the last call.
std::size_t take_loads(const AssetJob& job) {
    const std::size_t loads = count_in(read_file(job.scratch / "loads"), "\n");
    fs::remove(job.scratch / "loads");
    return loads;
}

Words streamed(Words command) {
    *(std::ranges::find(command, "-o") + 1) = "-";
    return command;
}

TEST_CASE("folders, tar files and streams all read each asset once, over many draws") {
    const AssetJob folder({"a", "b", "c"}, {"draws=20"});
    REQUIRE(run(folder.inject_fault() + folder.render()).code == 0);
    CHECK(take_loads(folder) == 3);
    REQUIRE(run(folder.inject_fault() + streamed(folder.render())).code == 0);
    CHECK(take_loads(folder) == 3);

    const AssetJob tars({"a", "b", "c"}, {"draws=20", "frames_per_tar=6"});
    REQUIRE(run(tars.inject_fault() + tars.render()).code == 0);
    CHECK(take_loads(tars) == 3);
}

TEST_CASE("a bad asset is read once, however many draws name it") {
    const AssetJob job({"a", "bad", "c"}, {"draws=20", "frames_per_tar=6"});
    job.scratch.write("in/bad.obj", "f 1 2 3\n");
    CHECK(run(job.inject_fault() + job.render()).code == 3);
    CHECK(take_loads(job) == 3);
    CHECK(job.status()["failed"] == 120);
    CHECK(job.status()["done"] == 240);
}

TEST_CASE("a fault in an asset's materials fails only the frames that use them") {
    const AssetJob job({"a"});
    job.scratch.write("in/lost.obj", "mtllib lost.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    const fs::path file = job.scratch.write("in/both.json", R"({
        "scene": {"materials": {"plain": {}}, "objects": {"subject": {}}},
        "views": {"sampler": "orbit", "count": 1, "distance": 3},
        "render": {"width": 8, "height": 8, "spp": 1},
        "parameters": {"objects.subject": {"each": [
            {"file": "lost.obj"}, {"file": "lost.obj", "material": "plain"}]}}})");
    CHECK(run({program(), "render", file, "-o", job.out, "--device=cpu", "--strict"}).code == 3);
    CHECK(job.status()["failed"] == 1);
    CHECK(job.status()["done"] == 1);
}

TEST_CASE("a small --cache reads assets again, and changes no byte") {
    const AssetJob job({"a", "b", "c", "d"}, {"draws=3"});
    constexpr std::size_t kSide = 2048;  // so that each asset takes 16 MiB
    job.scratch.write("in/shared.png",
                      make_png(kSide, std::vector<Rgba>(kSide * kSide, {9, 99, 9, 255})));
    for (const char* name : {"a", "b", "c", "d"}) job.add(name, "map_Kd shared.png");
    const Finished ample = run(job.inject_fault() + streamed(job.render()));
    REQUIRE(ample.code == 0);
    CHECK(take_loads(job) == 4);
    CHECK(count_in(ample.err, "--cache") == 0);
    const Finished small =
        run(job.inject_fault() + streamed(job.render()) + Words{"--cache", "16M"});
    REQUIRE(small.code == 0);
    CHECK(take_loads(job) > 4);
    CHECK(small.err == has("the asset cache was full at 16 MiB"));
    REQUIRE(run(job.render() + Words{"--cache", "16M"}).code == 0);
    job.check_whole();
}

TEST_CASE("--cache refuses what is not a size") {
    const AssetJob job({"a"});
    for (const char* size : {"lots", "-1G", "0"}) {
        const Finished refused = run(job.render() + Words{std::string("--cache=") + size});
        CHECK(refused.code == 2);
        CHECK(refused.err == has("--cache"));
    }
    CHECK(!exists(job.out));
}

TEST_CASE("a copy of raymill without raymill-loader beside it still loads files apart") {
    const AssetJob job({"a", "crash"});
    Words command = job.render();
    command[0] = job.scratch / "raymill";
    fs::copy_file(program(), command[0]);
    CHECK(run(job.inject_fault() + command).code == 3);
    CHECK(job.status()["done"] == 6);
}

}  // namespace
}  // namespace raymill::test
