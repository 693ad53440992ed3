// Results cross as tuples, in the order of the fields of the classes in _results.py.

#include "bindings/common.h"

namespace pdesc::python {
namespace {

template <typename Items, typename Convert>
auto Each(const Items& items, Convert convert) {
  std::vector<decltype(convert(*items.begin()))> converted;
  converted.reserve(items.size());
  for (const auto& item : items) converted.push_back(convert(item));
  return converted;
}

auto FindingRow(const Finding& found) {
  return std::tuple(found.severity == Severity::kError, found.code, found.message, found.advice,
                    HintOf(found), found.block, found.op, found.variable, found.count,
                    found.mendable);
}

auto TensorRow(const TensorInfo& info) {
  return std::tuple(info.name, NameOf(info.type),
                    info.shape ? std::optional(info.shape->dims()) : std::nullopt);
}

auto SignatureRows(const Signature& signature) {
  return std::pair(Each(signature.inputs, TensorRow), Each(signature.outputs, TensorRow));
}

using WithProgram = std::variant<const Model*, const LiteModel*>;

const ProgramDesc& ProgramIn(const WithProgram& model) {
  const auto* lite = std::get_if<const LiteModel*>(&model);
  return lite ? (*lite)->program : std::get<const Model*>(model)->program();
}

auto SummaryRow(const WithProgram& model) {
  const Summary s = Summarize(ProgramIn(model));
  return std::tuple(s.op_types, s.ops, s.variables, s.weights, s.parameters, s.weight_bytes,
                    s.call_stack_bytes, s.op_bytes, s.variable_bytes);
}

auto CostsRow(const Model& model, const CustomOps& custom_ops) {
  const Costs costs = CountCosts(model.program(), custom_ops);
  std::map<std::string, std::tuple<uint64_t, uint64_t, uint64_t>> by_type;
  for (const auto& [type, cost] : costs.by_op_type)
    by_type[type] = {cost.parameters, cost.weight_bytes, cost.multiply_accumulates};
  return std::tuple(by_type, costs.multiply_accumulates, costs.assumes_batch_of_one,
                    costs.of_unknown_size, costs.without_rule);
}

auto DifferenceRows(const AnyPointer& a, const AnyPointer& b, const std::string& prefix) {
  return Each(OrRaise(Diff(CopyOf(a), CopyOf(b), prefix)), [](const Difference& found) {
    return std::tuple(static_cast<int>(found.kind), found.message, found.count, found.largest);
  });
}

auto CustomOpRow(const CustomOp& op) {
  std::map<std::string, std::pair<std::string, std::vector<std::optional<int64_t>>>> outputs;
  for (const auto& [slot, output] : op.outputs) outputs[slot] = {output.follows, output.shape};
  std::map<std::string, std::string> attributes;
  for (const auto& [name, type] : op.attributes) attributes[name] = proto::AttrType_Name(type);
  return std::tuple(op.inputs, outputs, attributes);
}

void BindUses(nb::module_& module) {
  const auto listed = [](absl::Span<const OpDesc* const> ops) {
    return std::vector(ops.begin(), ops.end());
  };
  nb::class_<Uses>(module, "Uses")
      .def(nb::init<const ProgramDesc&>())
      .def(
          "writers",
          [=](const Uses& uses, const VarDesc& var) { return listed(uses.Writers(var)); },
          kBorrowed)
      .def(
          "readers",
          [=](const Uses& uses, const VarDesc& var) { return listed(uses.Readers(var)); },
          kBorrowed)
      .def("sources", &Uses::Sources, kBorrowed);
  const auto paired = [](Accesses accesses) {
    return std::pair(std::move(accesses.reads), std::move(accesses.writes));
  };
  module.def(
      "accesses", [=](const OpDesc& op) { return paired(AccessesOf(op)); }, kBorrowed);
  module.def(
      "captures", [=](const BlockDesc& block) { return paired(CapturesOf(block)); }, kBorrowed);
}

void BindDrawing(nb::module_& module) {
  nb::enum_<Selection::Role>(module, "Role")
      .value("any", Selection::Role::kAny)
      .value("forward", Selection::Role::kForward)
      .value("backward", Selection::Role::kBackward);
  nb::class_<Selection>(module, "Selection")
      .def(nb::init<Strings, Strings, std::string, Selection::Role,
                    std::vector<std::pair<int, int>>, bool, bool>());
  module.def("is_page_path", IsPagePath);
  nb::class_<PageOptions>(module, "PageOptions")
      .def(nb::init<Selection, CustomOps>())
      .def("check",
           [](PageOptions& page, const Model& model, const std::string& target) {
             TargetReport report =
                 CheckForTarget(model, OrRaise(Target::Find(target)), page.custom_ops);
             page.findings = std::move(report.findings);
             return static_cast<int>(report.verdict);
           })
      .def("compare",
           [](PageOptions& page, const AnyPointer& a, const AnyPointer& b) {
             page.differences = OrRaise(Diff(CopyOf(a), CopyOf(b)));
           })
      .def_rw("findings_title", &PageOptions::findings_title)
      .def_rw("differences_title", &PageOptions::differences_title);
  module.def(
      "to_html",
      [](const AnyPointer& model, const PageOptions& options) {
        return OrRaise(ToHtml(CopyOf(model), options));
      },
      WithoutGil());
  module.def(
      "save_page",
      [](const AnyPointer& model, const Path& path, const PageOptions& options, bool overwrite) {
        OrRaise(SavePage(CopyOf(model), path, options, overwrite));
      },
      WithoutGil());
  module.def("scopes", [](const WithProgram& model) {
    return Each(ScopesOf(ProgramIn(model)),
                [](const Scope& scope) { return std::pair(scope.path, scope.ops); });
  });
  module.def(
      "to_dot",
      [](const WithProgram& model, const Selection& selection) {
        return OrRaise(ToDot(ProgramIn(model), selection));
      },
      WithoutGil());
  module.def(
      "draw",
      [](const AnyPointer& model, const Path& path, const Selection& selection, bool overwrite) {
        OrRaise(SaveDrawingOfModel(CopyOf(model), path, selection, overwrite));
      },
      WithoutGil());
}

}  // namespace

void BindAnalyses(nb::module_& module) {
  nb::class_<CustomOp>(module, "CustomOp").def("row", CustomOpRow);
  module.def("parse_custom_ops",
             [](const std::string& json) { return OrRaise(ParseCustomOps(json)); });
  module.def("load_custom_ops", [](const Path& path) { return OrRaise(LoadCustomOps(path)); });
  module.def("targets", Target::Names);
  module.def(
      "check",
      [](const Model& model, const CustomOps& custom_ops) {
        return Each(Check(model, custom_ops), FindingRow);
      },
      WithoutGil());
  module.def(
      "check_for_target",
      [](const Model& model, const std::string& target, const CustomOps& custom_ops,
         std::optional<Format> format, std::optional<int> opset) {
        const TargetReport report =
            CheckForTarget(model, OrRaise(opset ? Target::Onnx(*opset) : Target::Find(target)),
                           custom_ops, format);
        return std::pair(static_cast<int>(report.verdict), Each(report.findings, FindingRow));
      },
      nb::arg("model"), nb::arg("target"), nb::arg("custom_ops"), nb::arg("format").none(),
      nb::arg("opset").none(), WithoutGil());
  module.def("signature",
             [](const WithProgram& model) { return SignatureRows(SignatureOf(ProgramIn(model))); });
  module.def("read_signature", [](const nb::bytes& content) {
    const std::string_view bytes(content.c_str(), content.size());
    const nb::gil_scoped_release released;
    return SignatureRows(OrRaise(ReadSignature(bytes)));
  });
  module.def("summarize", SummaryRow, WithoutGil());
  module.def("count_costs", CostsRow, WithoutGil());
  module.def("diff", DifferenceRows, WithoutGil());
  module.def("last_updates", [](const std::string& op_type) {
    return Each(LastUpdates(op_type), [](const OpUpdate& update) {
      return std::pair(static_cast<int>(update.kind), update.name);
    });
  });
  BindUses(module);
  BindDrawing(module);
}

}  // namespace pdesc::python
