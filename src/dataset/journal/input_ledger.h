#pragma once

#include <mutex>
#include <set>

#include "dataset/journal/journal.h"
#include "dataset/write/record.h"

namespace raymill {

// Tracks the input files that a job's parameters name: which contents of each file have been
// rendered, and which files make a GPU fault. Any thread may use the ledger.
class InputLedger {
  public:
    // Rank 0 initializes its ledger from the journals. The other ranks initialize theirs from rank
    // 0's shown_bytes() and quarantine_text().
    void start(std::vector<InputMark> shown) { shown_ = std::move(shown); }
    std::string shown_bytes() const;
    std::string quarantine_text() const;
    void start(const std::string& shown_bytes, const std::string& quarantine_text);

    // Returns the journal text that describes the scene which was on the GPU when it faulted.
    static std::string describe_fault(std::uint64_t variant, const SceneRecord& scene,
                                      const std::string& cause);

    // Records that the fault's scene rendered well on its own. Its frame only shared the GPU with
    // the one that faulted, so quarantine() must not blame its files.
    void clear_of_fault(const std::string& fault);

    // Quarantines the files of the fault's scene that have never rendered successfully. If all of
    // them have, only that variant is quarantined.
    void quarantine(std::uint64_t id, const std::string& fault);

    // Returns the reason why a frame with this scene must fail, or an empty string if it may
    // render.
    std::string objection(std::uint64_t variant, const SceneRecord& scene,
                          bool allows_changes) const;

    // Records a finished frame's input files, and returns a journal line for each new one.
    std::string note(std::uint64_t id, const SceneRecord& scene);

  private:
    struct Quarantine {
        std::int64_t variant;  // -1 matches any variant.

        std::vector<std::uint64_t> hashes;  // A scene fails if it has all of these files.
        std::string error;
    };

    bool has(InputMark mark) const;
    bool has_role(std::uint64_t role) const;

    mutable std::mutex mutex_;
    std::vector<InputMark> shown_;  // sorted
    std::set<InputMark> shown_since_;
    std::set<std::uint64_t> cleared_;  // hashes of files
    std::vector<Quarantine> quarantined_;
};

}  // namespace raymill
