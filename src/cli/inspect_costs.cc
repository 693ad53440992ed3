#include <algorithm>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "cli/inspect.h"
#include "cli/terminal.h"
#include "support/strings.h"

namespace pdesc::cli {
namespace {

constexpr size_t kCostliestShown = 5;

std::string Rounded(uint64_t count) {
  if (count < 10'000) return WithCommas(count);
  auto value = static_cast<double>(count) / 1000;
  const char* unit = "kMGTPE";
  for (; value >= 1000; ++unit) value /= 1000;
  return absl::StrFormat("%.1f %c", value, *unit);
}

std::string Tally(const std::map<std::string, int64_t>& counts) {
  std::vector<std::string> parts;
  for (const auto& [type, count] : counts) {
    if (parts.size() < 4) parts.push_back(Cat(count, " ", Printable(type)));
  }
  return absl::StrJoin(parts, ", ") + (counts.size() > parts.size() ? " and others" : "");
}

}  // namespace

void PrintCosts(const Costs& costs) {
  std::vector<std::pair<std::string, Cost>> types(costs.by_op_type.begin(), costs.by_op_type.end());
  if (types.empty() && costs.of_unknown_size.empty() && costs.without_rule.empty()) return;
  std::stable_sort(types.begin(), types.end(), [](const auto& a, const auto& b) {
    return std::tie(a.second.multiply_accumulates, a.second.parameters) >
           std::tie(b.second.multiply_accumulates, b.second.parameters);
  });
  for (; types.size() > kCostliestShown + 1; types.pop_back()) {
    auto& [name, rest] = types[kCostliestShown];
    name = "others";
    rest = {rest.parameters + types.back().second.parameters,
            rest.weight_bytes + types.back().second.weight_bytes,
            rest.multiply_accumulates + types.back().second.multiply_accumulates};
  }
  std::vector<Row> rows = {{"", "parameters", "bytes", "multiply-adds"}};
  for (const auto& [type, cost] : types) {
    const std::string work =
        cost.multiply_accumulates > 0 ? Rounded(cost.multiply_accumulates) : "";
    rows.push_back(
        {Printable(type), Rounded(cost.parameters), HumanBytes(cost.weight_bytes),
         costs.of_unknown_size.contains(type) ? work + (work.empty() ? "?" : " + ?") : work});
  }
  Print(
      "\n" + Styled(Style::kBold, "Cost") +
      (costs.assumes_batch_of_one && costs.multiply_accumulates > 0 ? " (for a batch of 1)" : ""));
  PrintTable(rows, "lrrr");
  if (!costs.of_unknown_size.empty())
    Print("  Not counted until `pdesc reshape` fixes their sizes: " + Tally(costs.of_unknown_size));
  if (!costs.without_rule.empty())
    Print("  Not counted, for want of a rule: " + Tally(costs.without_rule));
}

}  // namespace pdesc::cli
