#pragma once

#include <array>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace raymill::gltf {

// A value in a glTF file's JSON, or the absence of one, that knows its path. Whatever is missing or
// of the wrong type becomes an InputError such as "accessors[3].count: is missing".
class Value {
  public:
    explicit Value(const nlohmann::json* json, std::string path = {});

    explicit operator bool() const { return json_ != nullptr; }
    const std::string& path() const { return path_; }

    Value operator[](const char* key) const;
    Value extension(const char* name) const { return (*this)["extensions"][name]; }

    // These functions read an array. An absent value counts as an empty array.
    std::size_t size() const;
    Value at(std::size_t index) const;
    std::vector<Value> items() const;

    // Returns an object's keys. An absent value has none.
    std::vector<std::string> keys() const;

    // Returns this value as an index, after checking that `array` has such an entry.
    std::uint32_t index_in(const Value& array) const;

    std::uint64_t natural() const;
    std::uint64_t natural_or(std::uint64_t fallback) const { return *this ? natural() : fallback; }
    double number() const;
    double number_or(double fallback) const { return *this ? number() : fallback; }
    bool is_true() const;
    std::string text() const;
    std::string text_or(const char* fallback) const { return *this ? text() : fallback; }

    // Returns the string, or "" for any other value. A bad name is no reason to refuse a file.
    std::string label() const;

    template <std::size_t count>
    std::array<double, count> numbers_or(std::array<double, count> values) const {
        if (!*this) return values;
        if (size() != count) fail("must have " + std::to_string(count) + " numbers");
        for (std::size_t i = 0; i < count; ++i) values[i] = at(i).number();
        return values;
    }

    [[noreturn]] void fail(const std::string& cause) const;

  private:
    void expect(bool holds, const char* kind) const;

    const nlohmann::json* json_;
    std::string path_;
};

}  // namespace raymill::gltf
