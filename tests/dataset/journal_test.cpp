#include "dataset/journal/journal.h"

#include <set>

#include "base/file.h"
#include "dataset/journal/manifest.h"
#include "dataset/layout.h"
#include "dataset/write/frame_store.h"
#include "support/check.h"
#include "support/files.h"

namespace raymill::test {
namespace {

const Output kExr{"color", FileFormat::exr, {}};

JournalIndex merge(const Scratch& scratch, std::uint64_t frames) {
    return merge_journals(scratch / "", {frames, {kExr}, {}}, index_journals(scratch / ""));
}

std::string ok(std::uint64_t id, const char* record) {
    return journal_line(id, FrameStatus::ok, record);
}

TEST_CASE("a journal line is the id, the status, a CRC-32 and the record") {
    CHECK(ok(7, "{}") == "7 ok da733a56 {}\n");  // from zlib's crc32 of "7 ok {}"
}

TEST_CASE("a torn or altered journal line is ignored, and the other lines still count") {
    const Scratch scratch;
    const std::string line = ok(12, R"({"id":12})");
    const auto frames = [&](const std::string& text) {
        scratch.write("journals/a.journal", text);
        std::vector<std::uint64_t> ids;
        for (const JournalIndex::Entry& entry : index_journals(scratch / "").entries)
            ids.push_back(entry.id);
        return ids;
    };
    for (std::size_t i = 0; i + 1 < line.size(); ++i) {
        CHECK(frames(ok(1, "{}") + line.substr(0, i + 1)) == std::vector<std::uint64_t>{1});
        std::string altered = line;
        altered[i] ^= 1;
        CHECK(frames(altered + ok(1, "{}")) == std::vector<std::uint64_t>{1});
    }
    CHECK(frames(line + std::string(3'000'000, '\0') + '\n' + ok(1, "{}")) ==
          std::vector<std::uint64_t>{1, 12});
}

TEST_CASE("the manifest lists each frame once in id order, and prefers a success to a failure") {
    const Scratch scratch;
    scratch.write("journals/a.journal", ok(5, "five") + ok(2, "two") + ok(1, "old one"));
    scratch.write("journals/b.journal", journal_line(2, FrameStatus::failed, "bad two") +
                                            journal_line(3, FrameStatus::failed, "bad three") +
                                            ok(1, "one"));
    const JournalIndex index = merge(scratch, 6);
    CHECK(read_file(scratch / "manifest.jsonl") == "one\ntwo\nbad three\nfive\n");
    CHECK(index.is_done(2));
    CHECK_FALSE(index.is_done(3));
    CHECK_FALSE(index.is_done(4));
}

TEST_CASE("voiding a frame cancels its existing records, but not an identical later record") {
    const Scratch scratch;
    scratch.write("journals/a.journal", ok(1, "one") + ok(2, "two"));
    scratch.write("journals/b.journal", ok(2, "two") + "3 news 00000000 of a later release\n");
    const JournalIndex before = index_journals(scratch / "");
    void_records(scratch / "", before, {2});
    CHECK(index_journals(scratch / "").schedule_indices({}, true).to_string() == "1");
    scratch.write("journals/a.journal", ok(1, "one") + ok(2, "two") + ok(2, "two"));
    void_records(scratch / "", before, {2});
    CHECK(index_journals(scratch / "").is_done(2));
}

TEST_CASE("a merge from an outdated index keeps the frames that were recorded since") {
    const Scratch scratch;
    scratch.write("journals/a.journal", ok(0, "zero"));
    const JournalIndex early = index_journals(scratch / "");
    scratch.write("journals/b.journal", ok(1, "one"));
    merge(scratch, 2);
    merge_journals(scratch / "", {2, {kExr}, {}}, early);
    CHECK(read_file(scratch / "manifest.jsonl") == "zero\none\n");
}

TEST_CASE("a manifest has a part for each million ids, from any number of journals") {
    const Scratch scratch;
    for (std::uint64_t i = 0; i < 300; ++i) {
        scratch.write("journals/" + std::to_string(i) + ".journal",
                      ok(i, "a") + ok(2'000'000 + i, "bb"));
    }
    merge(scratch, 2'000'300);
    CHECK(manifest_names(1'000'000) == std::vector<std::string>{"manifest.jsonl"});
    CHECK(manifest_names(2'000'300).size() == 3);
    CHECK(read_file(scratch / "manifest.jsonl").size() == 600);
    CHECK(read_file(scratch / "manifest.1.jsonl").empty());
    CHECK(read_file(scratch / "manifest.2.jsonl").size() == 900);
    CHECK(frame_path(2'012'345, kExr) == "color/002/012/002012345.exr");
}

TEST_CASE("a frame has no final name and no record until it is committed") {
    const Scratch scratch;
    FrameStore store(scratch / "", "me");
    const FileRecord file = store.stage(3, kExr, "pixels");
    CHECK_FALSE(exists(scratch / file.path));
    CHECK(index_journals(scratch / "").entries.empty());
    store.commit({{3, {file}, "three"}});
    CHECK(files_below(scratch / "") ==
          std::map<std::string, std::string>{{"color/000/000/000000003.exr", "pixels"},
                                             {"journals/me.journal", ok(3, "three")}});
}

TEST_CASE("a merge removes only recorded frames' temporaries, and their writer can still commit") {
    const Scratch scratch;
    FrameStore slow(scratch / "", "slow");
    FrameStore fast(scratch / "", "fast");
    const StagedFrame duplicate{0, {slow.stage(0, kExr, "zero")}, "0"};
    const StagedFrame in_flight{1, {slow.stage(1, kExr, "one")}, "1"};
    fast.commit({{0, {fast.stage(0, kExr, "zero")}, "0"}});
    scratch.write(".manifest.jsonl.dead.tmp", "");
    scratch.write(".notes.txt.mine.tmp", "");
    merge(scratch, 2);
    CHECK_FALSE(exists(scratch / ".manifest.jsonl.dead.tmp"));
    CHECK(exists(scratch / ".notes.txt.mine.tmp"));
    CHECK(files_below(scratch / "color").size() == 2);

    slow.commit({duplicate, in_flight});
    merge(scratch, 2);
    CHECK(read_file(scratch / "manifest.jsonl") == "0\n1\n");
    CHECK(read_file(scratch / frame_path(1, kExr)) == "one");
}

}  // namespace
}  // namespace raymill::test
