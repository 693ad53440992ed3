#include "cli/hints.h"
#include "cli/inspect.h"
#include "cli/json.h"
#include "desc/attribute_storage.h"
#include "desc/slots.h"

namespace pdesc::cli {
namespace {

Json TensorsJson(const std::vector<TensorInfo>& tensors) {
  Json list = Json::array();
  for (const TensorInfo& tensor : tensors) {
    list.push_back({{"name", tensor.name},
                    {"dtype", tensor.type ? Json(DataTypeName(*tensor.type)) : Json()},
                    {"shape", tensor.shape ? Json(tensor.shape->dims()) : Json()}});
  }
  return list;
}

Json VariablesJson(const ProgramDesc& program) {
  Json list = Json::array();
  for (const BlockDesc& block : program.Blocks()) {
    for (const VarDesc& var : block.Vars()) {
      Json::object_t json;
      json.reserve(7);
      json["name"] = var.Name();
      json["block"] = block.ID();
      json["kind"] = proto::VarType::Type_Name(var.GetType());
      json["persistable"] = var.Persistable();
      if (const auto type = var.TryGetDataType()) {
        json["dtype"] = DataTypeName(*type);
        json["shape"] = var.Dims();
        json["lod_level"] = var.TryGetLoDLevel().value_or(0);
      }
      list.emplace_back(std::move(json));
    }
  }
  return list;
}

// JSON has no infinity or NaN, so those are written as strings.
struct ValueJson {
  Json operator()(std::monostate) const { return nullptr; }
  Json operator()(bool value) const { return value; }
  Json operator()(int32_t value) const { return value; }
  Json operator()(int64_t value) const { return value; }
  Json operator()(double value) const {
    return std::isfinite(value) ? Json(value) : Json(ToString(value));
  }
  Json operator()(const std::string& value) const { return value; }
  Json operator()(BlockRef value) const { return value.index; }
  Json operator()(const VarRef& value) const { return value.name; }
  Json operator()(const Scalar& value) const { return std::visit(*this, value.value); }
  Json operator()(std::complex<double> value) const {
    return (*this)(std::vector<double>{value.real(), value.imag()});
  }
  template <typename T>
  Json operator()(const std::vector<T>& values) const {
    Json::array_t list;
    list.reserve(values.size());
    for (const T& value : values) list.push_back((*this)(value));
    return list;
  }
};

Json OpsJson(const ProgramDesc& program) {
  Json list = Json::array();
  for (const BlockDesc& block : program.Blocks()) {
    int index = 0;
    for (const OpDesc& op : block.Ops()) {
      auto attrs = AttrMapOf(*op.Proto());
      attrs.erase("op_callstack");
      Json::object_t json;
      json.reserve(6);
      json["block"] = block.ID();
      json["index"] = index++;
      json["type"] = op.Type();
      json["inputs"] = JsonObject(SlotMapOf(op.Proto()->inputs()), ValueJson());
      json["outputs"] = JsonObject(SlotMapOf(op.Proto()->outputs()), ValueJson());
      json["attrs"] =
          JsonObject(attrs, [](const Attribute& value) { return std::visit(ValueJson(), value); });
      list.emplace_back(std::move(json));
    }
  }
  return list;
}

Json WeightsJson(const Model& model, const Summary& summary) {
  Json json = {{"state", model.weights().ok()         ? "ok"
                         : model.HasUnusableWeights() ? "unusable"
                                                      : "absent"}};
  if (!model.origin().weights.empty()) json["path"] = model.origin().weights.native();
  if (model.HasUnusableWeights()) json["problem"] = Worded(model.weights().status());
  json["tensors"] = summary.weights;
  json["elements"] = summary.parameters;
  json["bytes"] = summary.weight_bytes;
  return json;
}

Json CostsJson(const Costs& costs) {
  const auto cost_json = [](const Cost& cost) {
    return Json{{"parameters", cost.parameters},
                {"weight_bytes", cost.weight_bytes},
                {"multiply_accumulates", cost.multiply_accumulates}};
  };
  return {{"multiply_accumulates", costs.multiply_accumulates},
          {"assumes_batch_of_one", costs.assumes_batch_of_one},
          {"by_op_type", JsonObject(costs.by_op_type, cost_json)},
          {"of_unknown_size", costs.of_unknown_size},
          {"without_rule", costs.without_rule}};
}

}  // namespace

void PrintInspectionJson(const Model& model, const Summary& summary, const Costs& costs,
                         const Arguments& arguments) {
  const ProgramDesc& program = model.program();
  // Never freed: the process ends soon, and that is faster.
  static Json& json = *new Json;
  json = {{"path", model.origin().program.native()},
          {"format", program.IsPir() ? "pir" : "programdesc"},
          {"version", program.IsPir() ? program.Proto()->pir().version() : program.Version()},
          {"inputs", TensorsJson(summary.signature.inputs)},
          {"outputs", TensorsJson(summary.signature.outputs)},
          {"blocks", program.Size()},
          {"op_types", summary.op_types},
          {"weights", WeightsJson(model, summary)},
          {"bytes",
           {{"program", model.origin().program_bytes}, {"call_stacks", summary.call_stack_bytes}}},
          {"cost", CostsJson(costs)}};
  if (arguments.vars) json["variables"] = VariablesJson(program);
  if (arguments.ops) json["ops"] = OpsJson(program);
  PrintJson(json);
}

}  // namespace pdesc::cli
