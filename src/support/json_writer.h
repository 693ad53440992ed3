#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pdesc {

// Compact JSON in the text form that Paddle writes. The caller balances the brackets.
class JsonWriter {
 public:
  JsonWriter& Open(char bracket);
  JsonWriter& Close(char bracket);
  JsonWriter& Key(std::string_view key);

  // A byte that is not UTF-8 becomes U+FFFD, and clears exact().
  JsonWriter& String(std::string_view text);
  JsonWriter& Int(int64_t value);
  JsonWriter& Unsigned(uint64_t value) { return Raw(std::to_string(value)); }
  JsonWriter& Bool(bool value) { return Raw(value ? "true" : "false"); }
  // The shortest digits that read back exactly; null if not finite.
  JsonWriter& Double(double value);
  // A value that is JSON already.
  JsonWriter& Raw(std::string_view json);
  // JSON up to a place where a value is due, such as `{"size":`.
  JsonWriter& Lead(std::string_view json);

  template <typename Range>
  JsonWriter& Ints(const Range& values) {
    Open('[');
    for (const auto value : values) Int(value);
    return Close(']');
  }

  std::string text() const { return text_.substr(0, size_); }
  std::string Take() && { return text_.resize(size_), std::move(text_); }
  bool exact() const { return exact_; }

 private:
  // Where up to `count` bytes may go next, after a comma if one is due.
  char* Next(size_t count);
  JsonWriter& EndAt(const char* end, bool needs_comma);
  JsonWriter& Mark(char mark, bool needs_comma);

  // Only its first `size_` bytes are written. Most pieces are too short to be worth an append.
  std::string text_;
  size_t size_ = 0;
  bool needs_comma_ = false;
  bool exact_ = true;
};

}  // namespace pdesc
