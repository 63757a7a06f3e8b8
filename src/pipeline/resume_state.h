#pragma once

#include "cluster/gpu_binding.h"
#include "dataset/header.h"
#include "dataset/journal/input_ledger.h"
#include "pipeline/job_request.h"
#include "pipeline/outcome.h"
#include "schedule/shard.h"

namespace raymill {

Bundling bundling_of(const Layout& layout);

// Works out which frames a run still has to render, and concludes the run afterwards. Only rank 0
// has a ResumeState, and only rank 0 reads the journals.
class ResumeState {
  public:
    // Writes nothing to the dataset but journals that were lost. Frames on which a GPU faulted are
    // retried on the GPU in `binding`.
    ResumeState(const RenderOptions& options, const Job& job, const Launcher& launcher,
                const RankBinding& binding, InputLedger& ledger);

    // Creates the dataset, or checks that the existing dataset belongs to this job.
    void open(const InputHashes& inputs, const std::vector<RankBinding>& bindings,
              AssetCache& cache);

    // See RenderSettings::late_roulette. Call open() first.
    bool keeps_late_roulette() const { return keeps_late_roulette_; }

    const FrameSet& pending() const { return pending_; }
    std::uint64_t done_before() const { return own_.size() - pending_.size(); }

    // Writes the manifest, unless other shards are unfinished, and reports how the run went.
    Outcome conclude(std::uint64_t finished, double seconds, double start_up_seconds) const;

  private:
    void restore_journals(JournalIndex& index) const;
    void check_array(const Launcher& launcher, Shard shard) const;
    JournalIndex index_with_own_frames(std::uint64_t left) const;
    void review_mixed_inputs(const JournalIndex& index) const;
    std::string what_follows(bool merges, const JournalIndex& index) const;
    void isolate_faults(const RankBinding& binding, InputLedger& ledger) const;
    std::optional<RendererVersion> first_renderer() const;

    const RenderOptions& options_;
    const Job& job_;
    Layout layout_;
    bool is_part_ = false;
    bool keeps_late_roulette_ = false;
    bool is_launcher_chosen_ = false;
    Shard task_;
    // These hold schedule indices: `asked_` for all shards together, `own_` for this communicator's
    // part, and `pending_` for the frames of `own_` that remain to be rendered.
    FrameSet asked_, own_, pending_;
    JournalIndex index_;  // After construction, this holds only the list of journals.
    std::optional<RendererVersion> first_renderer_;
    std::vector<std::uint64_t> deleted_;
    std::vector<JournalIndex::Entry> frames_with_optional_objects_;
};

}  // namespace raymill
