#include "dataset/write/tar_store.h"

#include "base/file.h"
#include "support/check.h"
#include "support/files.h"

namespace raymill::test {
namespace {

struct Packer {
    Layout layout{4, {{"color", FileFormat::exr, {}}}, {}, 4};
    TarStore store;

    Packer(const Scratch& scratch, const std::string& worker, const char* frames)
        : store(scratch / "", worker, layout,
                [frames](std::uint64_t /*schedule_index*/) { return FrameSet::parse(frames); }) {}

    std::size_t commit(std::uint64_t id) {
        const FileRecord file = store.stage(id, layout.outputs[0], std::to_string(id));
        const std::string record = R"({"files": {"color.exr": {"checksum": ")" +
                                   checksum_text(file.hash) + R"("}}, "worker": {"build": "1"}})";
        return store.commit({{id, {file}, record}}).size();
    }
};

TEST_CASE("a tar is committed with its last frame, and its bytes do not depend on frame order") {
    const Scratch in_order, shuffled;
    Packer first(in_order, "a", "0-3");
    Packer second(shuffled, "b", "0-3");
    CHECK(std::array{first.commit(0), first.commit(1), first.commit(2), first.commit(3)} ==
          std::array<std::size_t, 4>{0, 0, 0, 4});
    CHECK(std::array{second.commit(2), second.commit(0), second.commit(3), second.commit(1)} ==
          std::array<std::size_t, 4>{0, 0, 0, 4});
    CHECK(files_below(in_order / "tars") == files_below(shuffled / "tars"));
}

TEST_CASE("a process that stops never replaces another process's tar with a shorter one") {
    const Scratch scratch;
    {
        Packer slow(scratch, "slow", "0-3");
        Packer fast(scratch, "fast", "0-3");
        slow.commit(0);
        for (const std::uint64_t id : {0u, 1u, 2u, 3u}) fast.commit(id);
        slow.store.flush();
        CHECK(index_journals(scratch / "", fast.layout).schedule_indices({}, false).to_string() ==
              "0-3");
    }
    CHECK(files_below(scratch / "tars").size() == 1);
}

TEST_CASE("processes that write different frames of one tar at once keep all the frames") {
    const Scratch scratch;
    Packer first(scratch, "a", "0,3");
    first.commit(0);
    Packer(scratch, "b", "1").commit(1);
    first.commit(3);
    CHECK(index_journals(scratch / "", first.layout).schedule_indices({}, false).to_string() ==
          "0-1,3");
}

TEST_CASE("journal records count only for the version of a tar that they were written with") {
    const Scratch scratch;
    Packer first(scratch, "a", "2");
    first.commit(2);
    Packer(scratch, "b", "0").commit(0);
    CHECK(index_journals(scratch / "", first.layout).schedule_indices({}, false).to_string() ==
          "0,2");
    // Simulate a process that died after renaming the tar, but before writing its journal.
    std::filesystem::remove(scratch / "journals/b.journal");
    const JournalIndex index = index_journals(scratch / "", first.layout);
    CHECK(index.entries.empty());
    CHECK(index.stale == std::vector<std::uint64_t>{2});
}

}  // namespace
}  // namespace raymill::test
