#include "support/check.h"

#include "base/error.h"

namespace raymill {
namespace {

template <class Error>
std::string message_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "accepted";
}

}  // namespace

std::string test::refusal(const std::function<void()>& action) {
    return message_of<InputError>(action);
}
std::string test::failure(const std::function<void()>& action) {
    return message_of<RunError>(action);
}

std::ostream& operator<<(std::ostream& out, Double3 v) {
    return out << '(' << v.x << ", " << v.y << ", " << v.z << ')';
}

}  // namespace raymill
