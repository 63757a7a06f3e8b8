#include <array>
#include <string>

#include "fuzz/targets.h"
#include "job/sampling/planner.h"

namespace raymill::fuzz {

// The first byte chooses the list's extension, and whether its entries are files or objects.
void fuzz_lists(std::string_view bytes) {
    if (bytes.empty()) return;
    constexpr std::array kNames = {"a.txt", "a.jsonl", "a.csv", "a.tsv"};
    const std::size_t choice = static_cast<unsigned char>(bytes[0]);
    const std::string name = kNames[choice % 4];
    const std::string parameter = choice / 4 % 2 == 0 ? "objects.a.file" : "objects.a";
    write_scratch(name, bytes.substr(1));
    const Job job = load_job(
        write_scratch("job.json", R"({"scene": {"objects": {"a": {}}, "camera": {"distance": 2}}, )"
                                  R"("parameters": {")" +
                                      parameter + R"(": {"each": {"list": ")" + name + "\"}}}}"));
    require(job.frame_count() > 0, "an accepted list has entries");
    Planner planner(job);
    for (std::uint64_t id = 0; id < std::min<std::uint64_t>(job.frame_count(), 8); ++id) {
        const PlannedFrame frame = planner.plan(id);
        require(frame.scene || !frame.error.empty(), "a frame has a scene or an error");
    }
}

}  // namespace raymill::fuzz
