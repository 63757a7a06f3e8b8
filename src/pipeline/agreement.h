// Checks, before the first frame, that the processes of a run see the same job and the same folder.
#pragma once

#include "dataset/header.h"
#include "pipeline/job_request.h"

namespace raymill {

// Every process must call this. It returns true if the processes were given different --shard or
// --frames options, so that each must render all that its own options name. Tasks learn that from
// files in the output folder.
bool has_own_selection(Communicator& communicator, const RenderOptions& options);

// Every rank must call this. It throws an InputError on a rank whose job or whose fixed input files
// differ from those of rank 0.
void require_same_job(Communicator& communicator, const Job& job, const InputHashes& inputs);

// Every rank must call this, once rank 0 has created the folder. It throws a RunError on a rank
// that cannot see a file which rank 0 has just written there.
void require_shared_folder(Communicator& communicator, const std::filesystem::path& dataset);

// These are for tasks on several hosts that cannot communicate. Each leaves its host's name in the
// folder. One that writes to a disk of its own host then waits for the name of another host, and
// throws a RunError if none comes.
void leave_host_name(const std::filesystem::path& dataset);
void await_other_host(const RenderOptions& options, const Launcher& launcher);

}  // namespace raymill
