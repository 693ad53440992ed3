#include "cli/hints.h"
#include "cli/inspect.h"
#include "cli/json.h"
#include "desc/attribute_storage.h"
#include "desc/slots.h"
#include "pdesc/analysis/draw.h"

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
  if (!model.origin().weights.empty()) json["path"] = ToText(model.origin().weights);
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

Json StoredJson(const Weights& weights) {
  const StoredSize size = SizeOfStored(weights);
  return {{"state", "ok"},
          {"tensors", weights.size()},
          {"elements", size.elements},
          {"bytes", size.bytes}};
}

// What every report starts with. Never freed: the process ends soon, and that is faster.
Json& StartReport(const std::filesystem::path& path, std::string_view format, int64_t version,
                  size_t blocks, const Summary& summary) {
  static Json& json = *new Json;
  return json = {{"path", ToText(path)},
                 {"format", format},
                 {"version", version},
                 {"inputs", TensorsJson(summary.signature.inputs)},
                 {"outputs", TensorsJson(summary.signature.outputs)},
                 {"blocks", blocks},
                 {"op_types", summary.op_types}};
}

void PrintWithLists(Json& json, const ProgramDesc& program, const Arguments& arguments) {
  if (arguments.scopes) {
    Json& scopes = json["scopes"] = Json::array();
    for (const Scope& scope : ScopesOf(program))
      scopes.push_back({{"scope", scope.path}, {"ops", scope.ops}});
  }
  if (arguments.vars) json["variables"] = VariablesJson(program);
  if (arguments.ops) json["ops"] = OpsJson(program);
  PrintJson(json);
}

}  // namespace

void PrintInspectionJson(const Model& model, const Summary& summary, const Costs& costs,
                         const Arguments& arguments) {
  const ProgramDesc& program = model.program();
  Json& json = StartReport(model.origin().program, program.IsPir() ? "pir" : "programdesc",
                           program.IsPir() ? program.Proto()->pir().version() : program.Version(),
                           program.Size(), summary);
  json["weights"] = WeightsJson(model, summary);
  json["bytes"] = {{"program", model.origin().program_bytes},
                   {"call_stacks", summary.call_stack_bytes}};
  json["cost"] = CostsJson(costs);
  PrintWithLists(json, program, arguments);
}

void PrintInspectionJson(const LiteModel& model, const Summary& summary,
                         const Arguments& arguments) {
  Json& json = StartReport(model.path, "paddle-lite", model.program.Version(), model.program.Size(),
                           summary);
  json["meta_version"] = model.meta_version ? Json(*model.meta_version) : Json();
  json["opt_version"] = model.opt_version.empty() ? Json() : Json(model.opt_version);
  json["devices"] = model.devices;
  json["precisions"] = model.precisions;
  json["weights"] = model.weights.ok() ? StoredJson(*model.weights)
                    : absl::IsNotFound(model.weights.status())
                        ? Json{{"state", "absent"}}
                        : Json{{"state", "unusable"}, {"problem", Worded(model.weights.status())}};
  PrintWithLists(json, model.program, arguments);
}

void PrintInspectionJson(const TrainingCheckpoint& checkpoint) {
  Json& json = StartReport(checkpoint.path, checkpoint.protocol == 0 ? "safetensors" : "checkpoint",
                           checkpoint.protocol, 0, {});
  json["weights"] = StoredJson(checkpoint.tensors);
  Json tensors = Json::array();
  for (const auto& [key, tensor] : checkpoint.tensors) {
    const auto own = checkpoint.own_names.find(key);
    tensors.push_back(
        {{"name", key},
         {"dtype", DataTypeName(tensor.type())},
         {"shape", tensor.shape().dims()},
         {"own_name", own == checkpoint.own_names.end() ? Json() : Json(own->second)}});
  }
  json["tensors"] = std::move(tensors);
  json["values"] = JsonObject(checkpoint.values, ValueJson());
  PrintJson(json);
}

}  // namespace pdesc::cli
