// What the stages of the assembly line share.
#pragma once

#include "cluster/backlog.h"
#include "dataset/input_ledger.h"
#include "dataset/store.h"
#include "pipeline/frame_loader.h"
#include "pipeline/notices.h"
#include "pipeline/studio.h"
#include "scene/loader_pool.h"

namespace raymill {

struct LineWork {
    const Job& job;
    std::filesystem::path dataset;  // empty for a stream
    FrameOrder order;
    Backlog& backlog;
    LoaderPool& loaders;
    AssetCache& cache;
    const Studio& studio;
    Store& store;
    InputLedger& ledger;
    Notices& notices;
    std::atomic<bool>& stop;
    int rank;
    bool allows_changed_inputs;

    bool is_stream() const { return dataset.empty(); }
};

struct RenderedFrame {
    FrameDescription frame;
    std::shared_ptr<const SceneRecord> scene;  // a copy, so that a waiting frame holds no meshes
    FramePlanes planes;
    WorkerRecord worker;
    std::string error;  // if it failed
};

}  // namespace raymill
