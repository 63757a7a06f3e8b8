#include "assets/obj/texture_statement.h"

#include "base/text.h"

namespace raymill {
namespace {

// Removes one option from the start of `text`, and applies it. Returns false if there is none.
bool take_texture_option(std::string_view& text, TextureStatement& statement) {
    TextureUse& use = statement.use;
    std::string_view rest = text;
    const std::string option = lowercase(take_word(rest));
    constexpr std::array kNumeric = {"-s", "-o", "-t", "-mm", "-bm"};
    constexpr std::array kOneWord = {"-clamp", "-imfchan", "-blendu", "-blendv",    "-boost",
                                     "-cc",    "-texres",  "-type",   "-colorspace"};
    if (std::ranges::count(kNumeric, option) > 0) {
        const std::vector<double> numbers = take_numbers(rest);
        for (std::size_t i = 0; i < std::min<std::size_t>(numbers.size(), 2); ++i) {
            if (option == "-s") use.scale[i] = numbers[i];
            if (option == "-o") use.offset[i] = numbers[i];
            if (option == "-bm") statement.bump_scale = numbers[0];
        }
    } else if (std::ranges::count(kOneWord, option) > 0) {
        const std::string value = lowercase(take_word(rest));
        if (option == "-clamp" && value == "on") use.wrap_u = use.wrap_v = Wrap::clamp;
        const std::size_t channel = value.size() == 1 ? std::string_view("rgbm").find(value) : 4;
        if (option == "-imfchan" && channel < 4) use.channel = static_cast<std::uint8_t>(channel);
        if (option == "-type") statement.has_type = true;
    } else {
        return false;
    }
    text = rest;
    return true;
}

// A name may hold spaces and dashes, so it ends only where nothing but options follows.
std::string_view without_trailing_options(std::string_view text, TextureStatement& statement) {
    for (std::string_view rest = text; !take_word(rest).empty();) {
        TextureStatement changed = statement;
        const std::size_t name_size = text.size() - rest.size();
        while (take_texture_option(rest, changed)) {
        }
        if (!trim(rest).empty()) continue;
        statement = changed;
        return text.substr(0, name_size);
    }
    return text;
}

}  // namespace

TextureStatement parse_texture(std::string_view text, const TextureUse& use) {
    TextureStatement statement{.use = use};
    while (take_texture_option(text, statement)) {
    }
    text = without_trailing_options(trim(text.substr(0, text.find(" # "))), statement);
    if (text.size() > 1 && text.starts_with('"') && text.ends_with('"'))
        text = text.substr(1, text.size() - 2);
    statement.file = text;
    double& v_offset = statement.use.offset[1];
    v_offset = 1 - statement.use.scale[1] - v_offset;  // OBJ's v runs upwards
    return statement;
}

std::vector<double> take_numbers(std::string_view& text) {
    std::vector<double> numbers;
    for (std::string_view rest = text; numbers.size() < 3; text = rest) {
        const auto number = parse_number<double>(take_word(rest));
        if (!number || !std::isfinite(*number)) break;
        numbers.push_back(*number);
    }
    return numbers;
}

}  // namespace raymill
