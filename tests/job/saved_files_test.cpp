#include <iconv.h>

#include "job/job.h"
#include "support/check.h"
#include "support/dataset.h"
#include "support/files.h"

namespace raymill::test {
namespace {

using SavedFiles = std::map<std::string, std::string>;  // by name

// A job with one file of each kind. "@" is where a whole number may have ".0", and "~" where a
// comment may be.
const SavedFiles& files_to_save() {
    static const SavedFiles files = {
        {"job.json", R"(~{"version": 1@, "scene": "scène.json", "seed": 7@, "draws": 1@,
~"parameters": {"objects.a.file": {"each": {"list": "列表.txt"}},
~  "objects.b": {"each": {"list": "entries.jsonl"}}, "environment.strength": {"each": [2@]},
~  "objects.a.position.2": {"choice": [0@, 1@], "weights": [1@, 2@]}},
~"views": [{"sampler": "list", "file": "transforms.json"}, {"split": "tést", "sampler": "random",
~  "count": 1@, "distance": {"choice": [4@, 5@]}, "roll": {"uniform": [0@, 9@]}}],
~"render": {"width": 8@, "height": 8@, "spp": 2@, "noisy_spp": [1@]}}
)"},
        {"scène.json", R"(~{"environment": {"color": 1@},
~"objects": {"a": {"scale": 2@}, "b": {"position": [0@, 1@, 0@]}}}
)"},
        {"列表.txt", "~椅子 😀.obj\n~é/ü.obj\n"},
        {"entries.jsonl", R"(~{"file": "é/ü.obj", "scale": 1@, "category": "Stühle"}
~{"file": "椅子 😀.obj", "scale": [1@, 2@, 1@], "category": "a:b"}
)"},
        {"transforms.json", R"(~{"w": 16@, "h": 16@, "fl_x": 12@, "frames": [{"transform_matrix":
~[[1@, 0@, 0@, 0@], [0@, 1@, 0@, 0@], [0@, 0@, 1@, 5@], [0@, 0@, 0@, 1@]]}]}
)"}};
    return files;
}

std::string with_each(std::string_view text, char mark, std::string_view replacement) {
    std::string result;
    for (const char c : text) result += c == mark ? replacement : std::string_view(&c, 1);
    return result;
}

// By the C library, and so not by the code under test.
std::string encoded_as(const char* encoding, std::string text) {
    std::string bytes(4 * text.size(), '\0');
    char* from = text.data();
    char* to = bytes.data();
    std::size_t unread = text.size();
    std::size_t room = bytes.size();
    iconv_t converter = iconv_open(encoding, "UTF-8");
    iconv(converter, &from, &unread, &to, &room);
    iconv_close(converter);
    REQUIRE(unread == 0);
    return bytes.substr(0, bytes.size() - room);
}

struct WayOfSaving {
    std::string name;
    std::string mark{}, line_end = "\n", fraction{}, comment{};
    const char* encoding = "UTF-8";

    std::string bytes(const std::string& text) const {
        const std::string typed = with_each(with_each(text, '@', fraction), '~', comment);
        return encoded_as(encoding, mark + with_each(typed, '\n', line_end));
    }
};

constexpr const char* kSavedMark = "\xef\xbb\xbf";
constexpr const char* kSavedComments = "\n \t\n// née, }\n//\n/* a,\n b */\n";

// Returns the command that renders them into `output`.
Words save_files(const Scratch& scratch, const WayOfSaving& way, const std::string& output) {
    for (const auto& [name, text] : files_to_save())
        scratch.write("données/" + name, way.bytes(text));
    for (const char* mesh : {"données/椅子 😀.obj", "données/é/ü.obj"})
        scratch.write(mesh, "v 0 0 0\nv 1 0 0\nv 0 1 1\nf 1 2 3\n");
    return {program(),  "render", scratch / "données/job.json", "-o", scratch / output,
            "--device", "cpu"};
}

// Of the job, with one file as given.
std::string fault_of_saved(const std::string& name, const std::string& bytes) {
    const Scratch scratch;
    save_files(scratch, {}, "");
    scratch.write("données/" + name, bytes);
    return refusal([&] { load_job(scratch / "données/job.json"); });
}

TEST_CASE("saved files: every way of saving gives the same dataset, and resumes a clean one") {
    const Scratch scratch;
    REQUIRE(run(save_files(scratch, {}, "clean")).code == 0);
    const std::vector<WayOfSaving> ways = {
        {"a mark", kSavedMark},
        {"CRLF", "", "\r\n"},
        {"CR", "", "\r", "", kSavedComments},
        {"fractions", "", "\n", ".0"},
        {"comments", "", "\n", "", kSavedComments},
        {"LE", kSavedMark, "\r\n", ".00", kSavedComments, "UTF-16LE"},
        {"BE", kSavedMark, "\r\n", "e0", kSavedComments, "UTF-16BE"},
        {"LE without a mark", "", "\n", "", "", "UTF-16LE"},
        {"BE without a mark", "", "\n", "", "", "UTF-16BE"}};
    for (const WayOfSaving& way : ways) {
        CAPTURE(way.name);
        const std::string begun = way.name + " begun";
        REQUIRE(run(save_files(scratch, {}, begun) + Words{"--frames", "0-2"}).code == 0);
        CHECK(run(save_files(scratch, way, begun)).err == has("5 frames (3 done before)"));
        check_same_dataset(scratch / begun, scratch / "clean");

        const Finished fresh = run(save_files(scratch, way, way.name));
        REQUIRE_MESSAGE(fresh.code == 0, fresh.err);
        check_same_dataset(scratch / way.name, scratch / "clean");
    }
}

TEST_CASE("saved files: a transforms file with another value is another job") {
    const Scratch scratch;
    const Words command = save_files(scratch, {}, "out");
    REQUIRE(run(command + Words{"--frames", "0"}).code == 0);
    scratch.write("données/transforms.json",
                  WayOfSaving{}.bytes(replaced(files_to_save().at("transforms.json"), "12", "13")));
    CHECK(run(command).err == has("has other contents"));
}

TEST_CASE("saved files: the locale changes nothing") {
    const Scratch scratch;
    const WayOfSaving way{"fractions", "", "\n", ".0"};
    REQUIRE(run(Words{"LC_ALL=C"} + save_files(scratch, way, "C")).code == 0);
    Words locales = {"C.UTF-8", "xx_YY.UTF-8"};
    const Words found_here = {"LOCPATH=" + (scratch / "").string()};
    run({"localedef", "-i", "de_DE", "-f", "UTF-8", scratch / "de_DE.UTF-8"});
    if (run(found_here + Words{"LC_ALL=de_DE.UTF-8", "locale", "decimal_point"}).out == ",\n") {
        locales.emplace_back("de_DE.UTF-8");
    } else {
        MESSAGE("skipped: German, which needs the package locales");
    }
    for (const std::string& locale : locales) {
        CAPTURE(locale);
        const Words setting = found_here + Words{"LC_ALL=" + locale};
        REQUIRE(run(setting + save_files(scratch, way, "out " + locale)).code == 0);
        check_same_dataset(scratch / ("out " + locale), scratch / "C");
    }
}

TEST_CASE("saved files: a trailing comma or a duplicate key gets its line and cause") {
    const std::string comma = "a comma must not follow the last entry";
    for (const WayOfSaving& way : {WayOfSaving{"clean"}, WayOfSaving{"CR", kSavedMark, "\r"},
                                   WayOfSaving{"BE", kSavedMark, "\r\n", "", "", "UTF-16BE"}}) {
        for (const std::string name :
             {"job.json", "scène.json", "transforms.json", "entries.jsonl"}) {
            CAPTURE(way.name);
            CAPTURE(name);
            const auto fault = [&](const std::string& text) {
                return fault_of_saved(name, way.bytes("// one\n\n" + text));
            };
            CHECK(fault(R"({"é": 1,})") ==
                  has(name + ": line 3, column 8: a comma must not follow"));
            CHECK(fault("{“a”: 1}") ==
                  has("line 3, column 2: not valid JSON: a character that is not ASCII"));
            CHECK(fault(R"({"//": [1, /* b */ ]})") == has("line 3, column 10: " + comma));
            CHECK(fault("{\"a\": 1}, // b\n") == has("line 3, column 9: " + comma));
            CHECK(fault(R"({"a": {"b": 1, "b": 1}})") ==
                  has(name + R"(: line 3, column 18: the key "b" is given twice)"));
        }
    }
    CHECK(fault_of_saved("job.json", "{\"a\": 1, // b\n// c\n}") ==
          has("line 1, column 8: " + comma));
    CHECK(fault_of_saved("job.json", "{\"a\": // b,\n}") == has("line 2, column 1: not valid"));
    CHECK(fault_of_saved("job.json", R"({"a": ",})") == has("not valid JSON"));
}

TEST_CASE("saved files: an encoding that is not read is named") {
    const std::string fault =
        fault_of_saved("job.json", encoded_as("ISO-8859-1", "{\n\"scène\": 1}"));
    CHECK(fault == has("line 2, "));
    CHECK(fault == has("not valid UTF-8; save the file as"));
    for (const char* encoding : {"UTF-32LE", "UTF-32BE"}) {
        CHECK(fault_of_saved("列表.txt", encoded_as(encoding, kSavedMark + std::string("a.obj"))) ==
              has("is UTF-32"));
    }
    CHECK(fault_of_saved("列表.txt", "\xff\xfe") == has("has no entries"));
    CHECK(fault_of_saved("列表.txt", std::string(64, '\0')) == has("is not a text file"));
}

TEST_CASE("saved files: a list tells comments from paths, and may be two files joined") {
    const Scratch scratch;
    save_files(scratch, {}, "");
    scratch.write("données/列表.txt",
                  kSavedMark + std::string("# a\n//host/a.obj\n") + kSavedMark + "b #2.obj\n");
    const Job job = load_job(scratch / "données/job.json");
    CHECK(job.lists.at("objects.a.file").entries->lines() == "//host/a.obj\nb #2.obj\n");
    CHECK(fault_of_saved("entries.jsonl", "#a\n//b\n/*c*/ \"a.obj\" // d\n") == "accepted");
    CHECK(fault_of_saved("列表.txt", "a.obj\n/* b\nc.obj\n") ==
          has("line 2: the comment has no closing */"));
}

TEST_CASE("saved files: what is beyond a limit is refused, and what is at it is not") {
    const Scratch scratch;
    const auto fault = [&](const Words& overrides) {
        return refusal([&] { load_job(scratch / "données/job.json", overrides); });
    };
    for (const auto& file : files_to_save()) {
        const std::string& name = file.first;
        CAPTURE(name);
        const bool is_list = !name.ends_with(".json");
        const std::uintmax_t limit = std::uintmax_t{is_list ? 2048u : 256u} << 20;
        save_files(scratch, {}, "");
        std::filesystem::resize_file(scratch / ("données/" + name), limit + 1);  // sparse
        CHECK(fault({}) == has("the limit is " + std::to_string(limit)));
        if (name.ends_with(".txt")) continue;
        CHECK(fault_of_saved(name, std::string(65, '[') + std::string(65, ']')) ==
              has("line 1, column 65: nested more than 64 deep"));
    }
    save_files(scratch, {}, "");
    CHECK(fault({"render.width=16384", "render.height=16384", "render.spp=1073741824",
                 "render.bounces=1024", "views.1.count=10000000", "draws=99"}) == "accepted");
    for (const char* beyond : {"render.width=16385", "render.height=1e9", "render.spp=1073741825",
                               "render.bounces=1025", "views.1.count=10000001", "render.width=8.5"})
        CHECK(fault({beyond}) == has("must be"));
    CHECK(fault({"views.1.count=10000000", "draws=100"}) == has("limit of 4000000000 frames"));
}

}  // namespace
}  // namespace raymill::test
