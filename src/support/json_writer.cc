#include "support/json_writer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <absl/strings/str_format.h>

#include "support/strings.h"

namespace pdesc {
namespace {

constexpr std::array<bool, 256> kIsPlain = [] {
  std::array<bool, 256> table{};
  for (size_t c = ' '; c <= '~'; ++c) table[c] = c != '"' && c != '\\';
  return table;
}();

// In quotes.
std::string Escaped(std::string_view text, bool& exact) {
  constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  std::string out = "\"";
  while (!text.empty()) {
    size_t length = Utf8Length(text);
    if (length == 0) {
      out += "\\ufffd";
      exact = false;
      length = 1;
    } else if (const size_t at = kEscaped.find(text[0]); at != std::string_view::npos) {
      out += {'\\', kLetters[at]};
    } else if (length == 1 && text[0] < 0x20) {
      absl::StrAppendFormat(&out, "\\u%04x", text[0]);
    } else {
      out += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return out += '"';
}

}  // namespace

inline char* JsonWriter::Next(size_t count) {
  if (size_ + 1 + count > text_.size())
    text_.resize(size_ + 1 + count + std::min(size_, size_t{1} << 16));
  text_[size_] = ',';
  return &text_[size_ + (needs_comma_ ? 1 : 0)];
}

inline JsonWriter& JsonWriter::EndAt(const char* end, bool needs_comma) {
  size_ = end - text_.data();
  needs_comma_ = needs_comma;
  return *this;
}

JsonWriter& JsonWriter::Raw(std::string_view json) {
  return EndAt(std::ranges::copy(json, Next(json.size())).out, true);
}

JsonWriter& JsonWriter::Lead(std::string_view json) {
  return EndAt(std::ranges::copy(json, Next(json.size())).out, false);
}

inline JsonWriter& JsonWriter::Mark(char mark, bool needs_comma) {
  char* at = Next(1);
  *at = mark;
  return EndAt(at + 1, needs_comma);
}

JsonWriter& JsonWriter::Open(char bracket) { return Mark(bracket, false); }

JsonWriter& JsonWriter::Close(char bracket) {
  needs_comma_ = false;
  return Mark(bracket, true);
}

JsonWriter& JsonWriter::Key(std::string_view key) {
  String(key).needs_comma_ = false;
  return Mark(':', false);
}

JsonWriter& JsonWriter::String(std::string_view text) {
  char* at = Next(text.size() + 2);
  bool is_plain = true;
  *at++ = '"';
  for (const char c : text) is_plain &= kIsPlain[static_cast<unsigned char>(*at++ = c)];
  *at++ = '"';
  return is_plain ? EndAt(at, true) : Raw(Escaped(text, exact_));
}

JsonWriter& JsonWriter::Int(int64_t value) {
  constexpr size_t kMostDigits = 20;
  char* at = Next(kMostDigits);
  return EndAt(std::to_chars(at, at + kMostDigits, value).ptr, true);
}

JsonWriter& JsonWriter::Double(double value) {
  if (!std::isfinite(value)) return Raw("null");
  const bool plain = value == 0 || (std::abs(value) >= 1e-4 && std::abs(value) < 1e15);
  std::array<char, 64> buffer{};
  const auto end = std::to_chars(buffer.data(), buffer.data() + buffer.size(), value,
                                 plain ? std::chars_format::fixed : std::chars_format::scientific);
  const std::string_view digits(buffer.data(), end.ptr);
  return plain && digits.find('.') == std::string_view::npos ? Raw(Cat(digits, ".0")) : Raw(digits);
}

}  // namespace pdesc
