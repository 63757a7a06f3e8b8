// What the stages of the assembly line share.
#pragma once

#include "dataset/journal/input_ledger.h"
#include "dataset/write/store.h"
#include "loader/loader_pool.h"
#include "pipeline/frame_loader.h"
#include "pipeline/log.h"
#include "pipeline/output_plan.h"
#include "schedule/work_queue.h"

namespace raymill {

struct PipelineContext {
    const Job& job;
    std::filesystem::path dataset;  // empty for a stream
    FrameOrder order;
    WorkQueue& work_queue;
    LoaderPool& loaders;
    AssetCache& cache;
    const OutputPlan& outputs;
    Store& store;
    InputLedger& ledger;
    Log& log;
    std::atomic<bool>& stop;
    int rank;
    bool allows_changed_inputs;

    bool is_stream() const { return dataset.empty(); }
};

struct RenderedFrame {
    FrameDescription frame;
    std::shared_ptr<const SceneRecord> scene;  // a copy, so that a waiting frame holds no meshes
    FrameImages planes;
    WorkerRecord worker;
    std::string error;  // if it failed
};

}  // namespace raymill
