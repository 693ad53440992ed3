#include "cli/commands.h"
#include "cli/terminal.h"
#include "pdesc/passes/convert.h"
#include "support/json_writer.h"

namespace pdesc::cli {

Outcome RunOps(const Arguments& arguments) {
  JsonWriter json;
  json.Open('{').Key("lowering").Open('{');
  std::vector<Row> rows = {{"PIR op", "becomes"}};
  for (const LoweringRule& rule : LoweringRules()) {
    json.Key(rule.pir).String(rule.legacy);
    rows.push_back({rule.pir, rule.legacy});
  }
  arguments.json ? Print(json.Close('}').Close('}').text()) : PrintTable(rows, "ll", "");
  return 0;
}

}  // namespace pdesc::cli
