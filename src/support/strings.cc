#include "support/strings.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>

namespace pdesc {
namespace {

constexpr size_t kLongestShownName = 300;

bool DrivesTerminal(std::string_view character) {
  if (character.size() == 1) return character[0] < 0x20 || character[0] == 0x7f;
  const auto within = [&](std::string_view low, std::string_view high) {
    return low <= character && character <= high;
  };
  // C1 controls, then the two ranges that reorder text.
  constexpr std::array<char, 12> kEdges = {'\xe2', '\x80', '\xa8', '\xe2', '\x80', '\xae',
                                           '\xe2', '\x81', '\xa6', '\xe2', '\x81', '\xa9'};
  return within("\xc2\x80", "\xc2\x9f") || within({kEdges.data(), 3}, {&kEdges[3], 3}) ||
         within({&kEdges[6], 3}, {&kEdges[9], 3});
}

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (c != b[j - 1])});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

// About a third of the characters may differ, or one name is a part of the other.
bool AreAlike(std::string_view typed, std::string_view known, size_t distance) {
  const auto holds = [](std::string_view whole, std::string_view part) {
    return part.size() >= 3 && whole.find(part) != std::string_view::npos;
  };
  return distance * 3 <= std::max(typed.size(), known.size()) + 1 || holds(typed, known) ||
         holds(known, typed) || (!typed.empty() && known.starts_with(typed));
}

}  // namespace

size_t Utf8Length(std::string_view text) {
  const auto byte = [&](size_t i) { return i < text.size() ? static_cast<uint8_t>(text[i]) : 0; };
  const int lead = byte(0);
  if (lead < 0x80) return text.empty() ? 0 : 1;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  // The second byte's range excludes overlong forms, surrogates and values past U+10FFFF.
  const int low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  const int high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  if (byte(1) < low || byte(1) > high) return 0;
  const size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  for (size_t i = 2; i < length; ++i) {
    if ((byte(i) & 0xc0) != 0x80) return 0;
  }
  return length;
}

bool IsUtf8(std::string_view text) {
  while (const size_t length = Utf8Length(text)) text.remove_prefix(length);
  return text.empty();
}

std::string Printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const size_t length = Utf8Length(text);
    const std::string_view character = text.substr(0, std::max<size_t>(length, 1));
    if (length == 0 || DrivesTerminal(character)) {
      for (const char c : character) absl::StrAppendFormat(&out, "\\x%02x", c & 0xff);
    } else {
      out += character;
    }
    text.remove_prefix(character.size());
  }
  return out;
}

std::string Quote(std::string_view text) {
  return Cat("'", Printable(text.substr(0, kLongestShownName)),
             text.size() > kLongestShownName ? "...'" : "'");
}

std::string QuoteList(const std::vector<std::string>& names, size_t most) {
  std::string out;
  for (size_t i = 0; i < std::min(names.size(), most); ++i) {
    if (i > 0) out += i + 1 == names.size() ? " and " : ", ";
    out += Quote(names[i]);
  }
  if (names.size() > most) out += Cat(" and ", WithCommas(names.size() - most), " more");
  return out;
}

std::string DidYouMean(std::string_view name, const std::vector<std::string>& known) {
  constexpr size_t kCompared = 80;
  const auto folded = [](std::string_view text) {
    return absl::AsciiStrToLower(ForAbseil(text.substr(0, kCompared)));
  };
  const std::string typed = folded(name);
  std::vector<std::pair<size_t, std::string_view>> ranked;
  for (const std::string_view candidate : known) {
    const std::string other = folded(candidate);
    const size_t distance = EditDistance(typed, other);
    if (AreAlike(typed, other, distance)) ranked.emplace_back(distance, candidate);
  }
  std::sort(ranked.begin(), ranked.end());
  ranked.erase(std::unique(ranked.begin(), ranked.end()), ranked.end());
  std::string out;
  for (size_t i = 0; i < ranked.size() && i < 3 && ranked[i].first <= ranked[0].first + 1; ++i) {
    out += Cat(i == 0 ? "; did you mean " : " or ", Quote(ranked[i].second));
  }
  return out.empty() ? out : out + "?";
}

std::string DidYouMeanOrList(std::string_view name, const std::vector<std::string>& known,
                             std::string_view plural) {
  const std::string guess = DidYouMean(name, known);
  return !guess.empty() || known.empty() ? guess
                                         : Cat("; the ", plural, " are ", QuoteList(known, 20));
}

std::string WithCommas(uint64_t number) {
  std::string digits = std::to_string(number);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string Counted(uint64_t count, std::string_view noun) {
  return Cat(WithCommas(count), " ", noun, count == 1 ? "" : "s");
}

std::string HumanBytes(uint64_t bytes) {
  if (bytes < 1024) return Cat(bytes, " B");
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB"};
  double value = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; value >= 1024 && unit + 1 < kUnits.size(); ++unit) value /= 1024;
  return absl::StrFormat("%.1f %s", value, kUnits[unit]);
}

}  // namespace pdesc
