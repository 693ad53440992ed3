// Each variable and each input and output, on its own.

#include <algorithm>
#include <set>

#include "analysis/findings.h"
#include "desc/ports.h"
#include "desc/var_type.h"
#include "support/strings.h"

namespace pdesc {
namespace {

void CheckTensor(const VarDesc& var, bool is_input, int block, Findings& findings) {
  const auto place = [&] { return Place{.block = block, .variable = var.Name()}; };
  const std::optional<DataType> type = var.TryGetDataType();
  // Paddle works out the shapes of other tensors afresh, and its own exports get them wrong.
  const Severity severity = is_input || var.Persistable() ? Severity::kError : Severity::kWarning;
  if (IsPlaceholder(var.GetType()) || (type && IsPlaceholder(*type))) {
    findings.Warn("newer-type", place(),
                  Cat("variable ", Quote(var.Name()), " has a type from a newer Paddle"),
                  "pdesc keeps it, but cannot check it");
  } else if (IsDataType(var.GetType()) && var.Proto()->type().has_type()) {
    findings.Error("bad-type", place(),
                   Cat("the kind of variable ", Quote(var.Name()), " is the data type ",
                       DataTypeName(var.GetType())),
                   "make it a LOD_TENSOR of that type");
  } else if (type && !IsDataType(*type) && var.GetType() == proto::VarType::LOD_TENSOR) {
    findings.Add(
        severity, "bad-type", place(),
        Cat("variable ", Quote(var.Name()), " has ", DataTypeName(*type), " for a data type"),
        kExportAgain);
  }
  const absl::Span<const int64_t> dims = var.Dims();
  const int64_t least = dims.empty() ? 0 : std::ranges::min(dims);
  const bool too_large =
      least >= 0 && !ByteSize(type && ElementSize(*type) ? *type : proto::VarType::BOOL, dims);
  if (least < Shape::kUnknown || too_large) {
    findings.Add(
        severity, "impossible-shape", place(),
        Cat("variable ", Quote(var.Name()), " has the impossible shape ", Shape(dims).ToString()),
        severity == Severity::kError ? kExportAgain
                                     : "Paddle ignores it; reshaping works it out again");
  }
}

void CheckColumns(const ProgramDesc& program, Side side, Findings& findings) {
  const std::string code = side == Side::kInput ? "feed-column" : "fetch-column";
  const std::string_view noun = side == Side::kInput ? "input" : "output";
  const std::string advice = "number the `col` attributes 0, 1, 2 and so on";
  int64_t expected = 0;
  std::set<std::string> names;
  for (const Port& port : Ports(program, side)) {
    const Place place{0, static_cast<int>(port.op), port.name};
    const OpDesc& op = *program.Block(0).Op(port.op);
    const proto::OpDesc::Attr* col = op.FindAttr("col");
    if (port.variable.empty()) {
      findings.Error(code, place, Cat("an ", noun, " names no variable"), kExportAgain);
    } else if (HasColumn(op) && (!col || col->type() != proto::INT)) {
      findings.Error(code, place, Cat(noun, " ", Quote(port.name), " has no INT attribute `col`"),
                     advice);
    } else if (port.column < expected) {
      findings.Error(code, place,
                     Cat(noun, " ", Quote(port.name), " has column ", port.column,
                         port.column < 0 ? "" : ", which is taken"),
                     advice);
    } else if (port.column > expected) {
      findings.Error(code, place,
                     Cat("there is a gap before ", noun, " ", Quote(port.name), ": no ", noun,
                         " has column ", expected),
                     advice);
    }
    if (!names.insert(port.name).second && side == Side::kInput) {
      findings.Error("duplicate-input", place, Cat("two inputs are called ", Quote(port.name)),
                     "remove or rename one");
    }
    expected = std::max(expected, port.column + 1);
  }
}

}  // namespace

void CheckDeclarations(const ProgramDesc& program, Findings& findings) {
  std::set<const VarDesc*> inputs;
  for (const Port& port : Ports(program, Side::kInput))
    inputs.insert(program.Block(0).FindVar(port.variable));
  for (const BlockDesc& block : program.Blocks()) {
    for (const VarDesc& var : block.Vars()) {
      const VarDesc& winner = *block.FindVar(var.Name());
      if (&winner == &var) {
        CheckTensor(var, inputs.contains(&var), block.ID(), findings);
        continue;
      }
      // Paddle keeps the last, which matters only if it changes the list of weights.
      findings.Add(
          winner.Persistable() == var.Persistable() ? Severity::kWarning : Severity::kError,
          "duplicate-variable", {.block = block.ID(), .variable = var.Name()},
          Cat("variable ", Quote(var.Name()), " is declared more than once"),
          "Paddle keeps the last; remove the others");
    }
  }
  CheckColumns(program, Side::kInput, findings);
  CheckColumns(program, Side::kOutput, findings);
}

}  // namespace pdesc
