// A node that has lost a mount fails each frame at once, and would so take most of a job. Before a
// rank fails a frame for a file that it cannot read, it therefore asks other hosts whether they
// can. A run on one host asks nothing.
#pragma once

#include <condition_variable>
#include <future>
#include <list>
#include <mutex>
#include <set>

#include "cluster/communicator.h"
#include "cluster/gpu_binding.h"
#include "model/scene_description.h"

namespace raymill {

class MissingFiles {
  public:
    MissingFiles(Communicator& communicator, const std::vector<RankBinding>& bindings);

    // The load stage calls this for a scene that failed, and waits. If the scene has a file that
    // only this host lacks, it returns a sentence that says so.
    std::optional<std::string> find_local_loss(const SceneDescription& scene,
                                               const std::atomic<bool>& stop);

    // The main thread calls these. `take` returns false for a message of another protocol.
    bool take(const Communicator::Message& message);
    void poll(double now);

  private:
    struct Question {
        std::string path;
        std::optional<double> asked_at;
        std::set<int> awaited;
        std::optional<int> reader;  // a rank that can read the file
        bool is_settled() const { return reader || (asked_at && awaited.empty()); }
    };

    struct Answer {
        int asker;
        std::string path;
        std::future<std::string> cause;
    };

    Communicator& communicator_;
    const std::vector<RankBinding>& bindings_;
    std::set<int> witnesses_;  // There is one rank for each other host that still answers.
    bool has_other_hosts_ = false;
    std::list<Answer> answers_;
    std::set<std::string> missing_everywhere_;

    std::mutex mutex_;  // for the question
    std::condition_variable settled_;
    std::optional<Question> question_;
};

}  // namespace raymill
