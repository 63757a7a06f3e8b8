// What the stages of the pipeline share.
#pragma once

#include "dataset/journal/input_ledger.h"
#include "dataset/write/store.h"

#include "frames/frame_loader.h"
#include "frames/output_plan.h"
#include "pipeline/log.h"
#include "pipeline/missing_files.h"
#include "schedule/work_queue.h"

namespace raymill {

struct PipelineContext {
    const Job& job;
    std::filesystem::path dataset;  // empty for a stream
    FrameOrder order;
    WorkQueue& work_queue;

    AssetCache& cache;
    const OutputPlan& outputs;
    Store& store;
    InputLedger& ledger;
    MissingFiles& missing_files;
    Log& log;
    std::atomic<bool>& stop;
    int rank;
    bool allows_changed_inputs;
    bool names_host;  // in messages, because the run may have several

    bool is_stream() const { return dataset.empty(); }
};

struct RenderedFrame {
    FrameDescription frame;
    std::shared_ptr<const SceneRecord> scene;  // null if the frame failed
    FrameImages images;
    WorkerRecord worker;
    std::string error;  // why the frame failed, if it did
};

}  // namespace raymill
