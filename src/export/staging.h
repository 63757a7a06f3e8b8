#pragma once

#include <filesystem>

namespace raymill {

// A hidden folder within an export's output folder. Its entries move up once all of them are
// written. What a killed export leaves behind, even halfway through that move, is removed by the
// next. Of two exports to one folder at the same time, one fails.
class Staging {
  public:
    // Throws an InputError if the folder holds anything but the remains of a killed export.
    static void require_free(const std::filesystem::path& output);

    explicit Staging(const std::filesystem::path& output);
    Staging(const Staging&) = delete;
    Staging& operator=(const Staging&) = delete;
    ~Staging();

    const std::filesystem::path& folder() const { return folder_; }

    void publish();

  private:
    [[noreturn]] void fail_for_rival() const;

    std::filesystem::path output_;
    bool is_new_;
    std::filesystem::path folder_;
};

}  // namespace raymill
