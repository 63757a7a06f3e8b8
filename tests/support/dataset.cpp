#include "support/dataset.h"

#include <fstream>
#include <thread>

#include "base/file.h"
#include "dataset/journal/journal.h"
#include "image/exr.h"
#include "image/texture_file.h"

namespace raymill::test {
namespace fs = std::filesystem;

Words render_command(const fs::path& output, Backend backend) {
    return {program(),
            "render",
            "configs/showcase.json",
            "-o",
            output,
            "--device",
            backend == Backend::gpu ? "cuda" : "cpu",
            "--set",
            "render.width=40",
            "--set",
            "render.height=24",
            "--set",
            "render.spp=8"};
}

std::vector<nlohmann::json> read_manifest(const fs::path& dataset) {
    std::ifstream file(dataset / "manifest.jsonl");
    std::vector<nlohmann::json> records;
    for (std::string line; std::getline(file, line);)
        records.push_back(nlohmann::json::parse(line));
    return records;
}

Rendered::Rendered(Backend backend, const std::string& job, const Words& overrides) {
    const Finished finished =
        run(Words{program(), "render", scratch_.write("job.json", job), "-o", scratch_ / "out",
                  "--device", backend == Backend::gpu ? "cuda" : "cpu"} +
            with_set(overrides));
    REQUIRE_MESSAGE(finished.code == 0, finished.err);
    messages = finished.err;
    records = read_manifest(scratch_ / "out");
}

std::string Rendered::bytes(const std::string& file, std::size_t frame) const {
    return read_file(scratch_ / "out" /
                     records.at(frame).at("files").at(file).at("path").get<std::string>());
}

FloatImage Rendered::image(const std::string& file, std::size_t frame) const {
    if (file.ends_with(".exr")) return decode_exr(bytes(file, frame));
    const ByteImage codes = decode_texture(bytes(file, frame));
    FloatImage image(codes.width, codes.height);
    std::copy(codes.values.begin(), codes.values.end(), image.values.begin());
    return image;
}

Words with_set(const Words& overrides) {
    Words words;
    for (const std::string& each : overrides) words.insert(words.end(), {"--set", each});
    return words;
}

std::vector<nlohmann::json> frames_in(const fs::path& dataset) {
    std::vector<nlohmann::json> records = read_manifest(dataset);
    for (nlohmann::json& record : records) record.erase("worker");
    return records;
}

void check_same_dataset(const fs::path& dataset, const fs::path& expected) {
    CHECK_FALSE(frames_in(expected).empty());
    CHECK(frames_in(dataset) == frames_in(expected));
    CHECK(files_below(dataset / "color") == files_below(expected / "color"));
}

void check_resumes(const Words& launcher, const fs::path& dataset, const Words& settings) {
    const Scratch scratch;
    const Words frames = {"--frames",
                          "0-" + std::to_string(index_journals(dataset).entries.back().id + 400)};
    REQUIRE(run(launcher + render_command(dataset) + settings + frames).code == 0);
    REQUIRE(run(render_command(scratch / "whole") + settings + frames).code == 0);
    check_same_dataset(dataset, scratch / "whole");
}

void wait_for_frames(const fs::path& dataset, std::size_t count) {
    for (int tries = 0; index_journals(dataset).entries.size() < count; ++tries) {
        REQUIRE_MESSAGE(tries < 30'000, "the render is stuck");
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
}

}  // namespace raymill::test
