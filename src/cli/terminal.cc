#include "cli/terminal.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdio>

#include "support/strings.h"
#include "sys/process.h"

namespace pdesc::cli {
namespace {

constexpr uint64_t kLongCopyBytes = 32 << 20;
constexpr size_t kWidestPadding = 60;

std::string StyledFor(std::FILE* stream, Style style, std::string_view text) {
  if (!sys::ShowsColour(stream) || !sys::Environment("NO_COLOR").empty()) return std::string(text);
  return Cat("\x1b[", static_cast<int>(style), "m", text, "\x1b[0m");
}

void Write(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
}

// In columns, as far as padding goes. A stray byte takes one.
size_t Width(std::string_view text) {
  size_t width = 0;
  while (!text.empty() && width < kWidestPadding) {
    utf8proc_int32_t code = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                         std::ssize(text), &code);
    width += length > 0 ? utf8proc_charwidth(code) : 1;
    text.remove_prefix(length > 0 ? length : 1);
  }
  return std::min(width, kWidestPadding);
}

}  // namespace

std::string Styled(Style style, std::string_view text) { return StyledFor(stdout, style, text); }

void Print(std::string_view line) { Write(stdout, Cat(line, "\n")); }

void Say(std::string_view line) {
  std::fflush(stdout);
  Write(stderr, Cat(line, "\n"));
}

void Complain(std::string_view kind, std::string_view message) {
  Say(Cat(
      "pdesc: ", StyledFor(stderr, kind == "error" ? Style::kRed : Style::kYellow, Cat(kind, ":")),
      " ", message));
}

void PrintTable(const std::vector<Row>& rows, std::string_view alignment, std::string_view indent) {
  // Text in the last column needs no padding, and is often the longest.
  const auto width_at = [&](const Row& row, size_t i) {
    return i + 1 == alignment.size() && alignment[i] == 'l' ? 0 : Width(row[i]);
  };
  std::vector<size_t> widths(alignment.size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_at(row, i));
  }
  for (const Row& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width_at(row, i), ' ');
      line += (alignment[i] == 'r' ? padding + row[i] : row[i] + padding) + "  ";
    }
    Print(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

std::function<void(uint64_t, uint64_t)> ProgressBar() {
  if (!sys::IsTerminal(stderr)) return {};
  return [shown = uint64_t{101}](uint64_t done, uint64_t total) mutable {
    if (total < kLongCopyBytes || shown == done * 100 / total) return;
    shown = done * 100 / total;
    std::string bar(shown / 4, '#');
    bar.resize(25, '.');
    // The cursor goes back to the start, so that an error message overwrites the bar.
    const std::string line = Cat("writing [", bar, "] ", shown, "% of ", HumanBytes(total));
    Write(stderr, Cat(done == total ? std::string(line.size(), ' ') : line, "\r"));
  };
}

}  // namespace pdesc::cli
