#include "support/lists.h"

#include <utf8.h>

#include <algorithm>
#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "support/strings.h"

namespace pdesc {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

std::string_view Between(std::string_view text, std::string_view openers,
                         std::string_view closers) {
  text.remove_prefix(std::min(text.find_first_not_of(openers), text.size()));
  return text.substr(0, text.find_last_not_of(closers) + 1);
}

std::vector<std::string> TrimmedItems(std::string_view text, const char* separators) {
  if (text.empty()) return {};
  std::vector<std::string> items = absl::StrSplit(ForAbseil(text), absl::ByAnyChar(separators));
  for (std::string& item : items) absl::StripAsciiWhitespace(&item);
  return items;
}

}  // namespace

std::string WithAsciiPunctuation(std::string_view text) {
  std::string ascii = absl::StrReplaceAll(ForAbseil(text), {{"\u3001", ","},
                                                            {"\u3000", " "},
                                                            {"\u00a0", " "},
                                                            {"\u3010", "["},
                                                            {"\u3011", "]"},
                                                            {"\u00d7", "*"},
                                                            {"\u2212", "-"}});
  // U+FF01 to U+FF5E are the forms of '!' to '~', in that order.
  for (size_t at = 0; (at = ascii.find('\xef', at)) != std::string::npos; ++at) {
    if (Utf8Length(std::string_view(ascii).substr(at)) != 3) continue;
    const uint32_t code = utf8::unchecked::peek_next(&ascii[at]);
    if (code >= 0xff01 && code <= 0xff5e)
      ascii.replace(at, 3, 1, static_cast<char>(code - 0xff01 + '!'));
  }
  return ascii;
}

std::string_view Trimmed(std::string_view text) { return Between(text, kSpaces, kSpaces); }

std::vector<std::string_view> SplitAtCommas(std::string_view text) {
  std::vector<std::string_view> pieces;
  size_t start = 0;
  for (size_t at = 0, length = 0; at < text.size(); at += length) {
    length = std::max<size_t>(Utf8Length(text.substr(at)), 1);
    if (WithAsciiPunctuation(text.substr(at, length)) != ",") continue;
    pieces.push_back(text.substr(start, at - start));
    start = at + length;
  }
  pieces.push_back(text.substr(start));
  return pieces;
}

std::vector<std::string> SplitList(std::string_view text, ListOf kind) {
  if (kind == ListOf::kWords) {
    text = Trimmed(text);
    if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
    return TrimmedItems(text, ",");
  }
  const std::string ascii = WithAsciiPunctuation(text);
  text = Between(ascii, Cat("[(", kSpaces), Cat("])", kSpaces));
  if (text.size() > 1 && text.ends_with(',')) text.remove_suffix(1);
  const char* separators = kind == ListOf::kSizes ? ",xX*" : ",";
  // Spaces separate only where nothing else does, so that "1 3 * 4" is not taken for three sizes.
  if (text.find_first_of(separators) != std::string_view::npos)
    return TrimmedItems(text, separators);
  return absl::StrSplit(ForAbseil(text), absl::ByAnyChar(ForAbseil(kSpaces)), absl::SkipEmpty());
}

std::optional<std::vector<int64_t>> ParseSizes(std::string_view text) {
  std::vector<int64_t> sizes;
  for (const std::string& item : SplitList(text, ListOf::kSizes)) {
    if (!absl::SimpleAtoi(item == "?" || item == "None" ? "-1" : item, &sizes.emplace_back()))
      return std::nullopt;
  }
  return sizes;
}

std::optional<double> ParseRatio(std::string_view text) {
  const std::string plain = WithAsciiPunctuation(text);
  const size_t stroke = plain.find('/');
  double above = 0;
  double below = 1;
  const bool is_read =
      absl::SimpleAtod(plain.substr(0, stroke), &above) &&
      (stroke == std::string::npos || absl::SimpleAtod(plain.substr(stroke + 1), &below));
  return is_read && below != 0 && std::isfinite(above / below) ? std::optional(above / below)
                                                               : std::nullopt;
}

}  // namespace pdesc
