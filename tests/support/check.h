#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <ostream>
#include <string>

#include "base/affine.h"

namespace raymill::test {

// For CHECK(value == near(expected, tolerance)). The tolerance is absolute.
template <class Value>
struct Near {
    Value expected;
    double tolerance;
};

inline Near<double> near(double expected, double tolerance) { return {expected, tolerance}; }
inline Near<Double3> near(Double3 expected, double tolerance = 1e-9) {
    return {expected, tolerance};
}

inline bool operator==(double value, const Near<double>& n) {
    return std::abs(value - n.expected) <= n.tolerance;
}
inline bool operator==(Double3 value, const Near<Double3>& n) {
    return length(value - n.expected) <= n.tolerance;
}

template <class Value>
std::ostream& operator<<(std::ostream& out, const Near<Value>& n) {
    return out << n.expected << " within " << n.tolerance;
}

// For CHECK(text == has("part")).
struct Has {
    std::string part;
};
inline Has has(std::string part) { return {std::move(part)}; }
inline bool operator==(const std::string& text, const Has& h) {
    return text.find(h.part) != std::string::npos;
}
inline std::ostream& operator<<(std::ostream& out, const Has& h) {
    return out << "..." << h.part << "...";
}

// The message of the InputError that `action` throws, or "accepted".
std::string refusal(const std::function<void()>& action);

// The same for a RunError.
std::string failure(const std::function<void()>& action);

}  // namespace raymill::test

namespace raymill {

std::ostream& operator<<(std::ostream& out, Double3 v);

}  // namespace raymill
