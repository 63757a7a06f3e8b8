#include "support/assets.h"

#include <sched.h>

namespace raymill::test {
namespace {

std::map<std::string, std::string> images_below(const std::filesystem::path& folder) {
    auto files = exists(folder) ? files_below(folder) : std::map<std::string, std::string>();
    std::erase_if(files, [](const auto& file) {
        return file.first.starts_with("journals/") || file.first == "manifest.jsonl" ||
               file.first == "dataset.json";
    });
    return files;
}

// Returns two of the allowed cores. With more, so many frames would be in flight that a run would
// record none before the step at which a fault is injected.
std::string two_cores() {
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof(allowed), &allowed);
    Words cores;
    for (std::size_t i = 0; i < CPU_SETSIZE && cores.size() < 2; ++i) {
        if (CPU_ISSET(i, &allowed)) cores.push_back(std::to_string(i));
    }
    return cores.front() + ',' + cores.back();
}

}  // namespace

AssetJob::AssetJob(const Words& names, Words settings) : settings_(std::move(settings)) {
    for (const std::string& name : names) add(name);
    scratch.write("job.json", R"({
        "scene": {"objects": {"a": {"normalize": true}}},
        "parameters": {"objects.a.file": {"each": {"files": "in/*.obj"}}, "environment.color": {"each": [1, 2]}},
        "views": {"sampler": "random", "count": 3, "distance": 2},
        "render": {"width": 8, "height": 8, "spp": 2}, "outputs": {"color": ["exr"], "instance": ["png"]}})");
}

void AssetJob::add(const std::string& name, const std::string& material) const {
    scratch.write("in/" + name + ".mtl", "newmtl m\n" + material + '\n');
    scratch.write("in/" + name + ".obj",
                  "mtllib " + name +
                      ".mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nvt 0 0\n"
                      "f 1/1 2/1 3/1\nf 1 3 4\nf 1 4 2\nf 2 4 3\n");
}

Words AssetJob::render(const std::string& folder) const {
    return Words{program(),  "render", scratch / "job.json", "-o", scratch / folder,
                 "--device", "cpu"} +
           with_set(settings_);
}

Words AssetJob::render_on_fake_gpu(const std::string& device, const std::string& folder) const {
    Words command = render(folder);
    command[0] = program("raymill_fake_cuda");
    command[6] = device;
    return command;
}

Words AssetJob::inject_fault(const std::string& kind, long step) const {
    return {"taskset",
            "-c",
            two_cores(),
            "env",
            "LD_PRELOAD=" + program("libraymill_fault_injection.so"),
            "FAULT_LOADS=" + (scratch / "loads").string(),
            "FAULT=" + kind + ' ' + std::to_string(step) + ' ' + out.string()};
}

const std::map<std::string, std::string>& AssetJob::reference() const {
    if (reference_.empty()) {
        REQUIRE(run(render("reference")).code == 0);
        reference_ = images_below(scratch / "reference");
    }
    return reference_;
}

void AssetJob::check_whole(const std::string& folder) const {
    const auto files = images_below(scratch / folder);
    CHECK(files.size() == reference().size());
    CHECK(files == reference());
    CHECK(frames_in(scratch / folder) == frames_in(scratch / "reference"));
}

void AssetJob::check_sound() const {
    for (const auto& file : images_below(out)) {
        const std::string& name = file.first;
        if (!name.ends_with(".tmp") && file.second != reference().at(name))
            FAIL_CHECK(name, " is partial");
    }
}

std::size_t AssetJob::times_rendered(const std::string& folder) const {
    std::size_t count = 0;
    for (const auto& journal : files_below(scratch / folder / "journals"))
        count +=
            count_in(journal.second.substr(0, journal.second.rfind('\n') + 1), R"("status":"ok")");
    return count;
}

std::map<std::string, std::string> AssetJob::failures() const {
    std::map<std::string, std::string> errors;
    std::map<std::string, int> counts;
    for (const nlohmann::json& record : read_manifest(out)) {
        const auto mesh = record["parameters"]["objects.a.file"].get<std::string>();
        if (record["status"] == "failed")
            errors[mesh] =
                std::to_string(++counts[mesh]) + " " + record["error"].get<std::string>();
    }
    return errors;
}

nlohmann::json AssetJob::status(const Words& options) const {
    const Finished finished = run(Words{program(), "status", out, "--json"} + options);
    nlohmann::json result = nlohmann::json::parse(finished.out);
    result["exit"] = finished.code;
    return result;
}

std::size_t count_in(const std::string& text, const std::string& part) {
    std::size_t count = 0;
    for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1))
        ++count;
    return count;
}

}  // namespace raymill::test
