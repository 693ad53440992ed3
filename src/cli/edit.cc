#include "pdesc/passes/edit.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "cli/files.h"
#include "support/status.h"

namespace pdesc::cli {
namespace {

using Pass = absl::FunctionRef<absl::StatusOr<Model>(const Model&, Report*)>;

Outcome Edit(const Arguments& arguments, Pass pass) {
  ASSIGN_OR_RETURN(const Model model, OpenToEdit(arguments));
  Report report;
  ASSIGN_OR_RETURN(const Model edited, At(model.origin().program.native(), pass(model, &report)));
  return Save(edited, arguments, report);
}

absl::StatusOr<std::map<std::string, std::string>> Assignments(const Arguments& arguments,
                                                               std::string_view form) {
  std::map<std::string, std::string> values;
  for (const std::string& word : arguments.assignments) {
    const size_t equals = word.find('=');
    if (equals == std::string::npos || equals == 0)
      return Invalid(Quote(word), " is not of the form ", form);
    if (!values.emplace(word.substr(0, equals), word.substr(equals + 1)).second)
      return Invalid(Quote(word.substr(0, equals)), " is given twice");
  }
  return values;
}

// "1,3,48,320", or as other tools print it: "[1, 3, ?, ?]", "1x3x48x320".
absl::StatusOr<Shape> ParseShape(const std::string& text) {
  std::vector<int64_t> dims;
  const size_t first = text.find_first_not_of("[( ");
  const size_t last = text.find_last_not_of("]) ");
  if (first == std::string::npos || last == std::string::npos || first > last) return Shape();
  for (const absl::string_view part : absl::StrSplit(
           absl::string_view(text).substr(first, last - first + 1), absl::ByAnyChar(",x"))) {
    const absl::string_view dim = absl::StripAsciiWhitespace(part);
    if (!absl::SimpleAtoi(dim == "?" || dim == "None" ? "-1" : dim, &dims.emplace_back()))
      return Invalid(Quote(text), " is not a shape such as 1,3,48,-1");
  }
  return Shape(dims);
}

}  // namespace

Outcome RunExtract(const Arguments& arguments) {
  if (arguments.inputs.empty() && arguments.outputs.empty() && arguments.op_type.empty())
    return Invalid("say where to cut, with --inputs, --outputs or --before");
  return Edit(arguments, [&](const Model& model, Report* report) {
    return Extract(model, {arguments.inputs, arguments.outputs, arguments.op_type}, report);
  });
}

Outcome RunStrip(const Arguments& arguments) { return Edit(arguments, Strip); }

Outcome RunRename(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const auto names, Assignments(arguments, "OLD=NEW"));
  return Edit(arguments, [&](const Model& model, Report* report) {
    return Rename(model, {names.begin(), names.end()}, report);
  });
}

Outcome RunReshape(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const auto texts, Assignments(arguments, "NAME=1,3,48,320"));
  ASSIGN_OR_RETURN(const CustomOps custom_ops, OpenCustomOps(arguments));
  std::map<std::string, Shape> shapes;
  for (const auto& [name, text] : texts) {
    ASSIGN_OR_RETURN(shapes[name], ParseShape(text));
  }
  return Edit(arguments, [&](const Model& model, Report* report) {
    return Reshape(model, shapes, custom_ops, report);
  });
}

Outcome RunSetAttr(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const auto values, Assignments(arguments, "NAME=VALUE"));
  return Edit(arguments, [&](const Model& model, Report* report) {
    return SetAttrs(model, arguments.op_type, values, report);
  });
}

}  // namespace pdesc::cli
