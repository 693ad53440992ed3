#include "support/json_writer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include <absl/strings/str_format.h>

#include "support/strings.h"

namespace pdesc {
namespace {

constexpr std::array<bool, 256> kIsPlain = [] {
  std::array<bool, 256> table{};
  for (size_t c = ' '; c <= '~'; ++c) table[c] = c != '"' && c != '\\';
  return table;
}();

}  // namespace

JsonWriter& JsonWriter::Raw(std::string_view json) {
  if (needs_comma_) text_ += ',';
  text_ += json;
  needs_comma_ = true;
  return *this;
}

JsonWriter& JsonWriter::Open(char bracket) {
  if (std::exchange(needs_comma_, false)) text_ += ',';
  text_ += bracket;
  return *this;
}

JsonWriter& JsonWriter::Close(char bracket) {
  text_ += bracket;
  needs_comma_ = true;
  return *this;
}

JsonWriter& JsonWriter::Key(std::string_view key) {
  String(key);
  text_ += ':';
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::String(std::string_view text) {
  constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  if (std::exchange(needs_comma_, true)) text_ += ',';
  text_ += '"';
  const auto is_plain = [](unsigned char c) { return kIsPlain[c]; };
  const auto plain =
      static_cast<size_t>(std::find_if_not(text.begin(), text.end(), is_plain) - text.begin());
  text_ += text.substr(0, plain);
  text.remove_prefix(plain);
  while (!text.empty()) {
    size_t length = Utf8Length(text);
    if (length == 0) {
      text_ += "\\ufffd";
      exact_ = false;
      length = 1;
    } else if (const size_t at = kEscaped.find(text[0]); at != std::string_view::npos) {
      text_ += {'\\', kLetters[at]};
    } else if (length == 1 && text[0] < 0x20) {
      absl::StrAppendFormat(&text_, "\\u%04x", text[0]);
    } else {
      text_ += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  text_ += '"';
  return *this;
}

JsonWriter& JsonWriter::Double(double value) {
  if (!std::isfinite(value)) return Raw("null");
  const bool plain = value == 0 || (std::abs(value) >= 1e-4 && std::abs(value) < 1e15);
  std::array<char, 64> buffer{};
  const auto end = std::to_chars(buffer.data(), buffer.data() + buffer.size(), value,
                                 plain ? std::chars_format::fixed : std::chars_format::scientific);
  const std::string_view digits(buffer.data(), end.ptr);
  Raw(digits);
  if (plain && digits.find('.') == std::string_view::npos) text_ += ".0";
  return *this;
}

}  // namespace pdesc
