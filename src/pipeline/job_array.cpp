#include "pipeline/job_array.h"

#include <fmt/core.h>

#include "base/error.h"

namespace raymill {
namespace {

std::string range_of(const ArrayTask& array) {
    return fmt::format("{}-{}{}", array.first, array.last,
                       array.step > 1 ? fmt::format(":{}", array.step) : "");
}

// The advice holds numbers rather than Slurm's variables, so that it stays right for a rerun.
std::string shard_advice(const ArrayTask& array) {
    if (!array.is_range()) {
        return fmt::format(
            "Submit it with --array=0-{}, and use\n    --shard $SLURM_ARRAY_TASK_ID/{}",
            array.count - 1, array.count);
    }
    std::string index = "SLURM_ARRAY_TASK_ID";
    if (array.first > 0) index = fmt::format("({}-{})", index, array.first);
    if (array.step > 1) index = fmt::format("({}/{})", index, array.step);
    if (array.first == 0 && array.step == 1)
        return fmt::format("For an array of {}, use\n    --shard ${}/{}", range_of(array), index,
                           array.count);
    return fmt::format(
        "Number the array from 0 to {}; or, for an array of {}, use\n    --shard $({})/{}",
        array.count - 1, range_of(array), index, array.count);
}

}  // namespace

Shard shard_of(const RenderOptions& options, const Launcher& launcher, const Job& job) {
    if (options.shard) {
        try {
            return Shard::parse(*options.shard);
        } catch (const InputError& error) {
            throw InputError(
                fmt::format("--shard: {}{}", error.what(),
                            launcher.array ? ". " + shard_advice(*launcher.array) : ""));
        }
    }
    // Tasks may split a job by --frames, but not if they would then share tar files.
    if (!launcher.array || (options.job.frames && job.frames_per_tar == 0)) return {};
    throw InputError(
        fmt::format("a task of a job array needs --shard. {}\n"
                    "and keep that when you run some of its indices again. If each task has a job "
                    "of its own, or this job was only submitted from an array, use --shard 0/1",
                    shard_advice(*launcher.array)));
}

std::optional<std::string> check_array_covers_shards(
    const Launcher& launcher, Shard own, const std::function<bool(Shard)>& is_untouched) {
    if (!launcher.array || own.count == 1) return std::nullopt;
    const ArrayTask& array = *launcher.array;
    // Nothing can be said of a shard that is computed from the index.
    if (std::cmp_not_equal(own.index, array.index) || !array.is_range()) return std::nullopt;
    // The first index, 0, is also what the advice for an array with a step computes.
    if (array.index == 0 && std::cmp_equal(array.count, own.count)) return std::nullopt;
    const int covered =
        (std::min(array.last, static_cast<int>(own.count) - 1) - array.first) / array.step + 1;
    if (std::cmp_equal(covered, own.count)) return std::nullopt;
    const int first_missed = array.first > 0 ? 0 : (array.step > 1 ? 1 : array.last + 1);
    if (!is_untouched({static_cast<std::uint64_t>(first_missed), own.count})) return std::nullopt;

    const std::string fact = fmt::format(
        "the array {} has tasks for only {} of the {} shards, and shard {} has not been started",
        range_of(array), covered, own.count, first_missed);
    const bool is_mistake = array.count > 1 && (array.first == 1 || array.step > 1);
    if (is_mistake && !launcher.is_chosen) {
        throw InputError(fmt::format(
            "{}. {}\nIf another submission renders the rest, name the launcher, as in --launcher "
            "{}",
            fact, shard_advice(array),
            launcher.has_mpi() ? "mpi"
                               : (launcher.kind == Launcher::Kind::srun ? "slurm" : "none")));
    }
    if (array.index != array.first) return std::nullopt;
    return fact + "; the dataset is complete only once every shard has run";
}

}  // namespace raymill
