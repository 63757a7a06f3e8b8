// Serializes plain values and arrays over a socket, between two copies of the same program.
#pragma once

#include <algorithm>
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
        list.resize(size);
        return list;
    }

  private:
    template <class Value>
    void pass(Value& value) {
        if constexpr (std::is_trivially_copyable_v<Value>) {
            pass_bytes(&value, sizeof(value));
        } else if constexpr (std::is_trivially_copyable_v<typename Value::value_type>) {
            pass_array(value);
        } else {
            for (auto& entry : sized(value)) pass(entry);
        }
    }

    // The receiver's array grows piece by piece. Growing fills it with zeros, and so leaves the
    // piece in the processor's cache for the data that overwrites them.
    template <class Array>
    void pass_array(Array& array) {
        std::uint64_t size = array.size();
        pass(size);
        if (!is_in()) return pass_bytes(array.data(), size * sizeof(array[0]));
        constexpr std::size_t kPiece = (256 << 10) / sizeof(array[0]);
        array.clear();
        reserve_large(array, size);
        for (std::size_t done = 0; done < size; done = array.size()) {
            array.resize(std::min(size, done + kPiece));
            pass_bytes(&array[done], (array.size() - done) * sizeof(array[0]));
        }
    }

    void pass_bytes(void* bytes, std::size_t count);

    int socket_;
    Direction direction_;
    std::function<void()> on_wait_;
};

}  // namespace raymill
