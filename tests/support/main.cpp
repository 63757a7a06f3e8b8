// Runs the tests, from the repository's root. Those in a suite whose name has "gpu", "data" or
// "fake" in it are skipped, each with a line that says so, where what they need is missing.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <iostream>
#include <map>

#include "base/error.h"
#include "render/renderer.h"
#include "support/files.h"
#include "support/process.h"

namespace {

struct Tally {
    std::map<std::string, std::string> missing;  // why, by the word in the suite's name
    int passed = 0, failed = 0, skipped = 0;
} tally;

struct Listener : doctest::IReporter {
    explicit Listener(const doctest::ContextOptions& /*options*/) {}

    void test_case_skipped(const doctest::TestCaseData& test) override {
        for (const auto& [word, reason] : tally.missing) {
            if (std::string(test.m_test_suite).find(word) == std::string::npos) continue;
            std::cout << "skipped: " << test.m_name << ": " << reason << '\n';
            ++tally.skipped;
            return;
        }
    }
    void test_run_end(const doctest::TestRunStats& stats) override {
        tally.failed = static_cast<int>(stats.numTestCasesFailed);
        tally.passed = static_cast<int>(stats.numTestCasesPassingFilters) - tally.failed;
    }

    void report_query(const doctest::QueryData& /*data*/) override {}
    void test_run_start() override {}
    void test_case_start(const doctest::TestCaseData& /*data*/) override {}
    void test_case_reenter(const doctest::TestCaseData& /*data*/) override {}
    void test_case_end(const doctest::CurrentTestCaseStats& /*stats*/) override {}
    void test_case_exception(const doctest::TestCaseException& /*exception*/) override {}
    void subcase_start(const doctest::SubcaseSignature& /*signature*/) override {}
    void subcase_end() override {}
    void log_assert(const doctest::AssertData& /*data*/) override {}
    void log_message(const doctest::MessageData& /*data*/) override {}
};

REGISTER_LISTENER("tally", 1, Listener);

}  // namespace

int main(int argc, char** argv) {
    try {
        raymill::list_cuda_cards();
    } catch (const raymill::RunError&) {
        tally.missing["gpu"] = "no usable GPU";
    }
    if (!std::filesystem::exists(raymill::test::data_folder() / "reference")) {
        tally.missing["data"] = "no test data at RAYMILL_TEST_DATA";
    }
    if (!std::filesystem::exists(raymill::test::program("raymill_fake_cuda")))
        tally.missing["fake"] = "built without CUDA";
    doctest::Context context(argc, argv);
    for (const auto& entry : tally.missing) {
        context.addFilter("test-suite-exclude", ('*' + entry.first + '*').c_str());
    }
    const int result = context.run();
    if (!context.shouldExit()) {
        std::cout << tally.passed << " passed, " << tally.failed << " failed, " << tally.skipped
                  << " skipped\n";
    }
    return result;
}
