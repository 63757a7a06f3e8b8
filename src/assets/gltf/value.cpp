#include "assets/gltf/value.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/json.h"

namespace raymill::gltf {

// Some exporters write null for what they leave out.
Value::Value(const Json* json, std::string path)
    : json_(json != nullptr && json->is_null() ? nullptr : json), path_(std::move(path)) {}

Value Value::operator[](const char* key) const {
    const Json* child = nullptr;
    if (*this) {
        expect(json_->is_object(), "an object");
        const auto found = json_->find(key);
        if (found != json_->end()) child = &*found;
    }
    return Value(child, path_.empty() ? key : path_ + '.' + key);
}

std::size_t Value::size() const {
    if (!*this) return 0;
    expect(json_->is_array(), "a list");
    return json_->size();
}

Value Value::at(std::size_t index) const {
    return Value(index < size() ? &(*json_)[index] : nullptr, fmt::format("{}[{}]", path_, index));
}

std::vector<Value> Value::items() const {
    std::vector<Value> all;
    for (std::size_t i = 0; i < size(); ++i) all.push_back(at(i));
    return all;
}

std::vector<std::string> Value::keys() const {
    std::vector<std::string> names;
    if (!*this) return names;
    expect(json_->is_object(), "an object");
    for (const auto& entry : json_->items()) names.push_back(entry.key());
    return names;
}

std::uint32_t Value::index_in(const Value& array) const {
    const std::uint64_t index = natural();
    if (index >= array.size()) {
        fail(fmt::format("is {}, but there are only {} {}", index, array.size(), array.path()));
    }
    return static_cast<std::uint32_t>(index);
}

std::uint64_t Value::natural() const {
    const double value = number();
    // The bound keeps products of a count and a stride within 64 bits.
    expect(value >= 0 && value < 0x1p40 && value == std::floor(value), "a count or an index");
    return static_cast<std::uint64_t>(value);
}

double Value::number() const {
    expect(*this && json_->is_number(), "a number");
    return json_->get<double>();
}

bool Value::is_true() const {
    expect(!*this || json_->is_boolean(), "true or false");
    return *this && json_->get<bool>();
}

std::string Value::text() const {
    expect(*this && json_->is_string(), "a string");
    return json_->get<std::string>();
}

std::string Value::label() const { return *this && json_->is_string() ? text() : ""; }

void Value::fail(const std::string& cause) const {
    throw InputError(path_.empty() ? cause : path_ + ": " + cause);
}

void Value::expect(bool holds, const char* kind) const {
    if (!holds) fail(*this ? fmt::format("must be {}, not {}", kind, brief(*json_)) : "is missing");
}

}  // namespace raymill::gltf
