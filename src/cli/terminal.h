#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

// Results go to standard output; messages and progress to standard error.

namespace pdesc::cli {

enum class Style { kBold = 1, kDim = 2, kRed = 31, kGreen = 32, kYellow = 33 };

// For standard output. Plain unless that is a terminal and NO_COLOR is unset.
std::string Styled(Style style, std::string_view text);

void Print(std::string_view line = "");
void Say(std::string_view line);
// "pdesc: KIND: message".
void Complain(std::string_view kind, std::string_view message);

// Columns two spaces apart. `alignment` has 'l' or 'r' for each.
using Row = std::vector<std::string>;
void PrintTable(const std::vector<Row>& rows, std::string_view alignment,
                std::string_view indent = "  ");

// Draws on a terminal, for a copy that is long enough to wait for.
std::function<void(uint64_t, uint64_t)> ProgressBar();

}  // namespace pdesc::cli
