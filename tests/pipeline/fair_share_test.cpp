#include "pipeline/fair_share.h"
#include "base/cgroup.h"
#include "support/check.h"
#include "support/files.h"

namespace raymill::test {
namespace {

constexpr std::uint64_t kGibibyte = std::uint64_t{1} << 30;

TEST_CASE(
    "the memory limit is the least of those above the process, in either version of cgroups") {
    const Scratch second;
    second.write("proc/self/cgroup", "0::/slurm/job_7/step_0\n");
    second.write("sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max\n");
    second.write("sys/fs/cgroup/slurm/job_7/memory.max", "3000000\n");
    second.write("sys/fs/cgroup/slurm/memory.max", "5000000\n");
    CHECK(memory_limit(second / "") == 3'000'000);

    // A container sees its own group at the root, whatever the path says.
    const Scratch first;
    first.write("proc/self/cgroup", "9:cpu,cpuacct:/other\n4:memory:/docker/abc\n");
    first.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000000\n");
    CHECK(memory_limit(first / "") == 7'000'000);
    CHECK(memory_limit(Scratch() / "") > 100'000'000);
}

TEST_CASE("a CPU quota is rounded up to whole cores, in either version of cgroups") {
    const Scratch second;
    second.write("proc/self/cgroup", "0::/pod/container\n");
    second.write("sys/fs/cgroup/pod/container/cpu.max", "max 100000\n");
    CHECK(cgroup_core_limit(second / "") == std::nullopt);
    second.write("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
    CHECK(cgroup_core_limit(second / "") == 3);

    const Scratch first;
    first.write("proc/self/cgroup", "9:cpu,cpuacct:/job\n4:cpuset:/other\n");
    first.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    first.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    CHECK(cgroup_core_limit(first / "") == std::nullopt);
    first.write("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "200000\n");
    first.write("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "50000\n");
    CHECK(cgroup_core_limit(first / "") == 4);
}

TEST_CASE("ranks divide their node's memory and cores, and a GPU that they share") {
    const Gpu gpu{0, "a", ""};
    std::vector<RankBinding> ranks(4, {.host = "one", .cores = 64, .taken = {gpu}});
    ranks[2].taken = ranks[3].taken = {{1, "b", ""}};
    ranks.push_back({.host = "two", .cores = 8});

    NodeResources node{512 * kGibibyte, 64};
    CHECK(fair_cache_limits(node, ranks, ranks[0]).bytes == 32 * kGibibyte);
    CHECK(fair_cache_limits(node, ranks, ranks[0]).loaders == 16);
    CHECK(fair_cache_limits(node, ranks, ranks[4]).loaders == 8);
    CHECK(fair_cache_limits(node, ranks, ranks[4], 2).bytes == 64 * kGibibyte);

    node.gpu_memory = 80 * kGibibyte;
    CHECK(fair_cache_limits(node, ranks, ranks[0]).bytes == 20 * kGibibyte);
    node = {4 * kGibibyte, 64, kGibibyte / 4, true};
    CHECK(fair_cache_limits(node, ranks, ranks[0]).bytes == kGibibyte / 8);
    CHECK(fair_cache_limits(node, ranks, ranks[0]).loaders == 2);
}

}  // namespace
}  // namespace raymill::test
