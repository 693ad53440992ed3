#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <absl/strings/str_cat.h>

#include "sys/paths.h"

namespace pdesc {

// Debian's absl::string_view is not std::string_view, so StrCat cannot take the latter.
template <typename T>
decltype(auto) ForAbseil(const T& piece) {
  if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    const std::string_view view = piece;
    return absl::string_view(view.data(), view.size());
  } else {
    return (piece);
  }
}

template <typename... Pieces>
std::string Cat(const Pieces&... pieces) {
  return absl::StrCat(ForAbseil(pieces)...);
}

// Length of the UTF-8 character that `text` starts with, or 0 if it is not one.
size_t Utf8Length(std::string_view text);
bool IsUtf8(std::string_view text);

// `text` with control characters, direction overrides and stray bytes spelled as \xNN.
std::string Printable(std::string_view text);
// A template, since text would convert to a path.
std::string Printable(const std::same_as<Path> auto& path) { return Printable(ToText(path)); }

// Printable, shortened if it is absurdly long, in single quotes.
std::string Quote(std::string_view text);

// "'a', 'b' and 5 more".
std::string QuoteList(const std::vector<std::string>& names, size_t most = 5);

// "; did you mean 'x' or 'y'?", or nothing if no known name is alike.
std::string DidYouMean(std::string_view name, const std::vector<std::string>& known);

// The same, or else "; the PLURAL are 'x' and 'y'".
std::string DidYouMeanOrList(std::string_view name, const std::vector<std::string>& known,
                             std::string_view plural);

// As "conv2d_0.w_0.2" does, which is how an edit names what it makes.
bool EndsInDotAndNumber(std::string_view name);

// "1 tensor", "1,204 tensors".
std::string Counted(uint64_t count, std::string_view noun);
std::string WithCommas(uint64_t number);

// "812 B", "2.3 MiB".
std::string HumanBytes(uint64_t bytes);

}  // namespace pdesc
