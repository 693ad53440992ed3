#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Lists as people type them, and as other tools print them.

namespace pdesc {

// Full-width forms and Chinese punctuation as ASCII, for text that holds no names.
std::string WithAsciiPunctuation(std::string_view text);

std::string_view Trimmed(std::string_view text);

// Cuts at ASCII, full-width and ideographic commas. The pieces keep their spaces, and may be empty.
std::vector<std::string_view> SplitAtCommas(std::string_view text);

enum class ListOf {
  kWords,    // "a, b" or "[a, b]". Any other character, and an empty item, is data.
  kNumbers,  // Also "(1, 2,)", "1 2" and full-width forms.
  kSizes,    // Also "1x2", with x, X, * or the multiplication sign.
};

// The items, trimmed. An item that is missing, as in "1,,2", is there and empty.
std::vector<std::string> SplitList(std::string_view text, ListOf kind);

// A list of sizes, in which "?" and "None" are -1.
std::optional<std::vector<int64_t>> ParseSizes(std::string_view text);

// A finite number, or one over another: "0.5", "1./255.".
std::optional<double> ParseRatio(std::string_view text);

}  // namespace pdesc
