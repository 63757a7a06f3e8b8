// Serializes plain values and arrays over a socket, between two copies of the same program.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "base/large_array.h"

namespace raymill {

// Thrown when the other end is gone.
struct SocketClosed : std::exception {};

// The same call sends or receives a value, depending on the direction, so a type lists its members
// only once.
class SocketArchive {
  public:
    enum class Direction { out, in };

    // While no data arrives, `on_wait` is called ten times a second. The callback may throw.
    SocketArchive(int socket, Direction direction, std::function<void()> on_wait = {})
        : socket_(socket), direction_(direction), on_wait_(std::move(on_wait)) {}

    bool is_in() const { return direction_ == Direction::in; }

    template <class... Values>
    void operator()(Values&... values) {
        (pass(values), ...);
    }

    void path(std::filesystem::path& value) {
        std::string text = value;
        pass(text);
        value = text;
    }

    // Transfers the size of a list and resizes the list to match. The caller then transfers the
    // entries.
    template <class List>
    List& sized(List& list) {
        std::uint64_t size = list.size();
        pass(size);
        resize_large(list, size);
        return list;
    }

  private:
    template <class Value>
    void pass(Value& value) {
        if constexpr (std::is_trivially_copyable_v<Value>) {
            pass_bytes(&value, sizeof(value));
        } else if constexpr (std::is_trivially_copyable_v<typename Value::value_type>) {
            sized(value);
            pass_bytes(value.data(), value.size() * sizeof(value[0]));
        } else {
            for (auto& entry : sized(value)) pass(entry);
        }
    }

    void pass_bytes(void* bytes, std::size_t count);

    int socket_;
    Direction direction_;
    std::function<void()> on_wait_;
};

}  // namespace raymill
