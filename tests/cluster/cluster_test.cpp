#include <fmt/format.h>

#include "base/error.h"
#include "cluster/gpu_binding.h"
#include "schedule/frame_set.h"
#include "support/check.h"

namespace raymill::test {
namespace {

using Gpus = std::vector<int>;

// Returns a machine on which the process sees only these of the node's GPUs.
Machine seeing(const Gpus& numbers) {
    std::vector<Gpu> gpus;
    for (const int number : numbers)
        gpus.push_back({static_cast<int>(gpus.size()), std::to_string(number), "model"});
    return {true, false, [gpus] { return gpus; }};
}

Machine without_gpu(bool driver, bool slurm) {
    return {driver, slurm, []() -> std::vector<Gpu> { throw RunError("the cause"); }};
}

std::vector<Gpu> choose(const char* request, const Machine& machine) {
    return offered_gpus(DeviceRequest::parse(request), machine);
}

std::vector<RankBinding> bindings_for(const std::vector<Gpus>& views, const char* request = "cuda",
                                      unsigned cores = 8) {
    std::vector<RankBinding> bindings;
    for (const Gpus& view : views) {
        const auto rank = static_cast<int>(bindings.size());
        bindings.push_back({rank, rank, "n1", cores, choose(request, seeing(view)), {}});
    }
    bind_gpus(bindings);
    return bindings;
}

Gpus taken(const std::vector<Gpus>& views, const char* request = "cuda") {
    Gpus numbers;
    for (const RankBinding& binding : bindings_for(views, request))
        numbers.push_back(std::stoi(binding.taken.at(0).uuid));
    return numbers;
}

TEST_CASE("ranks take distinct GPUs, whether each rank sees all GPUs, some or one") {
    const Gpus all = {0, 1, 2, 3};
    CHECK(taken({all, all, all, all}) == all);
    CHECK(taken({{3}, {2}, {1}, {0}}) == Gpus{3, 2, 1, 0});
    CHECK(taken({{0, 1}, {2, 3}, {0, 1}, {2, 3}}) == Gpus{0, 3, 1, 2});
    CHECK(taken({{0, 1}, {0}}) == Gpus{1, 0});
    CHECK(taken({all, all, all}, "cuda:3,1") == Gpus{3, 1, 3});
    CHECK(failure([&] { choose("cuda:4", seeing(all)); }) ==
          has("there is no GPU 4: this process sees 4 GPUs"));
}

TEST_CASE("shared GPUs, idle GPUs and a single core each give a warning with a launcher option") {
    const auto warnings = [](const std::vector<RankBinding>& bindings, const Launcher& launcher) {
        return fmt::format("{}", fmt::join(binding_warnings(bindings, launcher), "\n"));
    };
    const Launcher mpirun{.kind = Launcher::Kind::mpirun};
    const Launcher pmix{.kind = Launcher::Kind::pmix, .in_slurm_job = true};
    CHECK(warnings(bindings_for({{0}, {1}}), pmix) == "");
    CHECK(warnings(bindings_for({{0, 1, 2}}, "cuda:1"), {}) == "");
    CHECK(warnings(bindings_for({{0}, {0}}), pmix) ==
          "2 ranks share 1 GPU on n1; start one rank per GPU, with srun --ntasks-per-node=1 "
          "--gpus-per-task=1");
    CHECK(warnings(bindings_for({{0, 1, 2}, {0, 1, 2}}), mpirun) ==
          has("1 of the 3 GPUs on n1 would be idle; start one rank per GPU, with mpirun --map-by "
              "ppr:3:node"));
    CHECK(warnings(bindings_for({{0, 1}}), {}) == has("--device cuda:0,1"));
    CHECK(warnings(bindings_for({{0}}, "cuda", 1), mpirun) ==
          has("only one core, which may limit its speed; try mpirun --bind-to none"));
    CHECK(warnings(bindings_for({{0}}, "cuda", 1), pmix) == has("--cpus-per-task"));

    Launcher plain{
        .kind = Launcher::Kind::srun, .in_slurm_job = true, .tasks = 8, .local_tasks = 4};
    CHECK(warnings(bindings_for({{0}}), plain) == "");
    CHECK(warnings(bindings_for({{0, 1}}), plain) == has("4 ranks share 2 GPUs"));
    plain.local_gpus = 1;
    CHECK(warnings(bindings_for({{0}}), plain) == has("4 ranks share 1 GPU"));
}

TEST_CASE("--device auto uses the CPU only where there is no driver and no Slurm job") {
    CHECK(choose("auto", without_gpu(false, false)).empty());
    CHECK(choose("cpu", without_gpu(true, true)).empty());
    CHECK(failure([] { choose("auto", without_gpu(true, false)); }) ==
          has("no usable GPU: the cause"));
    CHECK(failure([] { choose("auto", without_gpu(false, true)); }) ==
          has("Did the Slurm job ask for one"));
    CHECK(failure([] { choose("cuda", without_gpu(false, false)); }) ==
          has("no usable GPU: the cause"));
}

TEST_CASE("a malformed device or frame list is refused") {
    for (const char* text : {"gpu", "cuda:", "cuda:-1", "cuda:1,", "cuda:1,1", "cpu:0", ""}) {
        CHECK(refusal([&] { DeviceRequest::parse(text); }) != "accepted");
    }
    for (const char* text :
         {"a", "1-", "-1", "5-3", "1,,2", "1-2-3", "1.5", "99999999999999999999"}) {
        CHECK(refusal([&] { FrameSet::parse(text); }) != "accepted");
    }
}

}  // namespace
}  // namespace raymill::test
