// Makes Python's objects of the renderer's results. The caller must hold the GIL.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <unordered_map>

#include "python/json_tokens.h"

namespace raymill {

namespace nb = nanobind;

// A message may quote a name that is not UTF-8.
inline nb::str to_text(std::string_view text) {
    return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

template <class Value>
nb::object to_numpy(std::vector<Value> values, const std::vector<std::size_t>& shape) {
    auto* kept = new std::vector<Value>(std::move(values));
    const nb::capsule owner(
        kept, [](void* pointer) noexcept { delete static_cast<std::vector<Value>*>(pointer); });
    return nb::ndarray<nb::numpy, Value>(kept->data(), shape.size(), shape.data(), owner).cast();
}

// Makes Python's values of tokens. Records repeat most of their strings, so those are made once.
class RecordMaker {
  public:
    nb::list list_of(const std::vector<JsonTokens>& records) {
        nb::list all;
        for (const JsonTokens& record : records) {
            next_ = record.data();
            all.append(take_value());
        }
        return all;
    }

  private:
    nb::object take_value() {
        return std::visit([this](const auto& token) { return make(token); }, *next_++);
    }

    bool take_end() {
        const auto* mark = std::get_if<JsonMark>(next_);
        const bool is_end = mark != nullptr && *mark == JsonMark::end;
        if (is_end) ++next_;
        return is_end;
    }

    template <class Scalar>
    nb::object make(const Scalar& value) {
        return nb::cast(value);
    }

    nb::object make(const std::string& text) {
        nb::object& known = strings_[text];
        if (!known) known = to_text(text);
        return known;
    }

    nb::object make(JsonMark mark) {
        if (mark == JsonMark::start_list) {
            nb::list list;
            while (!take_end()) list.append(take_value());
            return {std::move(list)};
        }
        if (mark != JsonMark::start_object) return nb::none();
        nb::dict dictionary;
        while (!take_end()) {
            const nb::object key = take_value();
            dictionary[key] = take_value();
        }
        return {std::move(dictionary)};
    }

    const JsonToken* next_ = nullptr;
    std::unordered_map<std::string_view, nb::object> strings_;
};

}  // namespace raymill
