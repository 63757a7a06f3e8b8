#pragma once

#include <mutex>
#include <set>

#include "dataset/journal/journal.h"
#include "dataset/write/record.h"

namespace raymill {

// What a dataset knows of the files that its parameters name: the contents that it has shown of
// each, and which of them fault a GPU. Any thread may use it.
class InputLedger {
  public:
    // Rank 0 starts from the journals, and the others from its `shown` and `quarantined`.
    void start(std::vector<InputMark> shown) { shown_ = std::move(shown); }
    std::string shown_bytes() const;
    std::string quarantine_text() const;
    void start(const std::string& shown_bytes, const std::string& quarantine_text);

    // For a journal: what was on the GPU when it faulted.
    static std::string describe_fault(std::uint64_t variant, const SceneRecord& scene,
                                      const std::string& cause);

    // Blames that fault on the files of its scene that have never been seen to render, or, if all
    // have, on just that variant.
    void quarantine(std::uint64_t id, const std::string& fault);

    // Why this frame must fail, if it must.
    std::string objection(std::uint64_t variant, const SceneRecord& scene,
                          bool allows_changes) const;

    // Journal lines for those of a finished frame's files that are new.
    std::string note(std::uint64_t id, const SceneRecord& scene);

  private:
    struct Quarantine {
        std::int64_t variant;  // or -1 for any

        std::vector<std::uint64_t> hashes;  // a scene with all of these fails
        std::string error;
    };

    bool has(InputMark mark) const;
    bool has_role(std::uint64_t role) const;

    mutable std::mutex mutex_;
    std::vector<InputMark> shown_;  // sorted
    std::set<InputMark> shown_since_;
    std::vector<Quarantine> quarantined_;
};

}  // namespace raymill
