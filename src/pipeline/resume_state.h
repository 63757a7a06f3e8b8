#pragma once

#include "cluster/gpu_binding.h"
#include "dataset/header.h"
#include "dataset/journal/input_ledger.h"
#include "pipeline/job_request.h"
#include "pipeline/outcome.h"
#include "schedule/shard.h"

namespace raymill {

Bundling bundling_of(const Layout& layout);

// Throws an InputError for a bad --shard, or for an array task that names no part of the job.
Shard shard_of(const RenderOptions& options, const Launcher& launcher, const Job& job);

// What a team is to render, before and after. Only its rank 0 has one, and it alone reads the
// journals.
class ResumeState {
  public:
    // Writes nothing. Frames on which a GPU faulted are tried on this seat's.
    ResumeState(const RenderOptions& options, const Job& job, const Launcher& launcher,
                const RankBinding& binding, InputLedger& ledger);

    // Starts the dataset, or checks that it is this job's.
    void open(const InputHashes& inputs, const std::vector<RankBinding>& bindings);

    const FrameSet& pending() const { return pending_; }
    std::uint64_t done_before() const { return own_.size() - pending_.size(); }

    // Writes the manifest, unless other shards are still to come, and says how the run went.
    Outcome conclude(std::uint64_t finished, double seconds) const;

  private:
    void judge_faults(const RankBinding& binding, InputLedger& ledger) const;
    std::optional<RendererVersion> first_renderer() const;

    const RenderOptions& options_;
    const Job& job_;
    Layout layout_;
    bool is_part_ = false;
    FrameSet asked_, own_,
        pending_;         // places: of all shards, of this team, and those that it lacks
    JournalIndex index_;  // once constructed, just its list of journals
    std::optional<RendererVersion> first_renderer_;
    std::vector<std::uint64_t> deleted_;
};

}  // namespace raymill
