// The number types of binary mesh files.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace raymill {

static_assert(std::endian::native == std::endian::little);

// The first seven are in the order of OpenGL's type codes, which the glTF reader relies on.
enum class Scalar {
    int8,
    uint8,
    int16,
    uint16,
    int32,
    uint32,
    float32,
    float64,
    int64,
    uint64,
    float16
};

// An IEEE 754 half-precision number.
struct Float16 {
    std::uint16_t bits = 0;

    explicit operator double() const {
        const int exponent = bits >> 10 & 31;
        const int fraction = bits & 1023;
        const double sign = bits >> 15 != 0 ? -1 : 1;
        if (exponent == 31) return fraction == 0 ? sign * HUGE_VAL : std::nan("");
        return sign * std::ldexp(fraction + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
    }
};

// Calls `visit` with a zero of the C++ type for `scalar`.
template <class Visit>
auto with_type(Scalar scalar, const Visit& visit) {
    if (scalar == Scalar::float32) return visit(float{});
    if (scalar == Scalar::uint32) return visit(std::uint32_t{});
    if (scalar == Scalar::int32) return visit(std::int32_t{});
    if (scalar == Scalar::uint16) return visit(std::uint16_t{});
    if (scalar == Scalar::int16) return visit(std::int16_t{});
    if (scalar == Scalar::uint8) return visit(std::uint8_t{});
    if (scalar == Scalar::int8) return visit(std::int8_t{});
    if (scalar == Scalar::int64) return visit(std::int64_t{});
    if (scalar == Scalar::uint64) return visit(std::uint64_t{});
    if (scalar == Scalar::float16) return visit(Float16{});
    return visit(double{});
}

inline std::size_t size_of(Scalar scalar) {
    return with_type(scalar, [](auto zero) { return sizeof(zero); });
}

// Returns the stored value that stands for 1 where integers are fractions, as in colours.
inline double full_scale(Scalar scalar) {
    return with_type(scalar, [](auto zero) {
        using Type = decltype(zero);
        return std::is_integral_v<Type> ? static_cast<double>(std::numeric_limits<Type>::max()) : 1;
    });
}

template <class Type>
Type read_unaligned(const char* bytes, std::endian order = std::endian::little) {
    std::array<char, sizeof(Type)> copy{};
    std::memcpy(copy.data(), bytes, sizeof(Type));
    if (order != std::endian::little) std::reverse(copy.begin(), copy.end());
    return std::bit_cast<Type>(copy);
}

inline double read_scalar(Scalar scalar, const char* bytes,
                          std::endian order = std::endian::little) {
    return with_type(scalar, [&](auto zero) {
        return static_cast<double>(read_unaligned<decltype(zero)>(bytes, order));
    });
}

}  // namespace raymill
