#include "cli/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "support/strings.h"

namespace pdesc::cli {
namespace {

constexpr uint64_t kLongCopyBytes = 32 << 20;
constexpr size_t kWidestPadding = 60;

std::string_view Environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

std::string StyledFor(int stream, Style style, std::string_view text) {
  if (!isatty(stream) || !Environment("NO_COLOR").empty() || Environment("TERM") == "dumb")
    return std::string(text);
  return Cat("\x1b[", static_cast<int>(style), "m", text, "\x1b[0m");
}

void Write(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
}

// Characters of three bytes or more are mostly CJK, which take two columns.
size_t Width(std::string_view text) {
  size_t width = 0;
  for (const char c : text) width += (c & 0xc0) == 0x80 ? 0 : (c & 0xff) >= 0xe3 ? 2 : 1;
  return width;
}

}  // namespace

std::string Styled(Style style, std::string_view text) {
  return StyledFor(STDOUT_FILENO, style, text);
}

void Print(std::string_view line) { Write(stdout, Cat(line, "\n")); }

void Say(std::string_view line) {
  std::fflush(stdout);
  Write(stderr, Cat(line, "\n"));
}

void Complain(std::string_view kind, std::string_view message) {
  Say(Cat("pdesc: ",
          StyledFor(STDERR_FILENO, kind == "error" ? Style::kRed : Style::kYellow, Cat(kind, ":")),
          " ", message));
}

void PrintTable(const std::vector<Row>& rows, std::string_view alignment, std::string_view indent) {
  std::vector<size_t> widths(alignment.size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], std::min(Width(row[i]), kWidestPadding));
  }
  for (const Row& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - std::min(widths[i], Width(row[i])), ' ');
      line += (alignment[i] == 'r' ? padding + row[i] : row[i] + padding) + "  ";
    }
    Print(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

std::function<void(uint64_t, uint64_t)> ProgressBar() {
  if (!isatty(STDERR_FILENO)) return {};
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
