#include "support/strings.h"

#include <utf8.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>

namespace pdesc {
namespace {

constexpr size_t kLongestShownName = 300;

// The controls, then the two ranges that reorder text.
bool DrivesTerminal(uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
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
  text = text.substr(0, 4);
  auto end = text.begin();
  if (utf8::find_invalid(text.begin(), text.end()) != end) utf8::unchecked::next(end);
  return static_cast<size_t>(end - text.begin());
}

bool IsUtf8(std::string_view text) { return utf8::is_valid(text.begin(), text.end()); }

std::string Printable(std::string_view text) {
  std::string out;
  const auto spell = [&](char byte) { absl::StrAppendFormat(&out, "\\x%02x", byte & 0xff); };
  for (auto at = text.begin(); at != text.end();) {
    for (const auto stray = utf8::find_invalid(at, text.end()); at != stray;) {
      const auto start = at;
      if (DrivesTerminal(utf8::unchecked::next(at))) {
        std::for_each(start, at, spell);
      } else {
        out.append(start, at);
      }
    }
    if (at != text.end()) spell(*at++);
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

bool EndsInDotAndNumber(std::string_view name) {
  const size_t last = name.find_last_not_of("0123456789");
  return last != std::string_view::npos && last + 1 < name.size() && name[last] == '.';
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
