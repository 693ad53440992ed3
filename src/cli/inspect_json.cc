#include "cli/inspect.h"
#include "cli/terminal.h"
#include "desc/attribute_storage.h"
#include "desc/slots.h"
#include "support/json_writer.h"
#include "support/status.h"

namespace pdesc::cli {
namespace {

void WriteTensors(const std::vector<TensorInfo>& tensors, JsonWriter& json) {
  json.Open('[');
  for (const TensorInfo& tensor : tensors) {
    json.Open('{').Key("name").String(tensor.name).Key("dtype");
    tensor.type ? json.String(DataTypeName(*tensor.type)) : json.Raw("null");
    json.Key("shape");
    tensor.shape ? json.Ints(tensor.shape->dims()) : json.Raw("null");
    json.Close('}');
  }
  json.Close(']');
}

void WriteVariables(const ProgramDesc& program, JsonWriter& json) {
  json.Open('[');
  for (const BlockDesc& block : program.Blocks()) {
    for (const VarDesc& var : block.Vars()) {
      json.Open('{').Key("name").String(var.Name()).Key("block").Int(block.ID());
      json.Key("kind")
          .String(proto::VarType::Type_Name(var.GetType()))
          .Key("persistable")
          .Bool(var.Persistable());
      if (const auto type = var.TryGetDataType()) {
        json.Key("dtype").String(DataTypeName(*type)).Key("shape").Ints(var.Dims());
        json.Key("lod_level").Int(var.TryGetLoDLevel().value_or(0));
      }
      json.Close('}');
    }
  }
  json.Close(']');
}

// JSON has no infinity or NaN, so those are written as strings.
struct ValueWriter {
  JsonWriter& json;

  void operator()(std::monostate) const { json.Raw("null"); }
  void operator()(bool value) const { json.Bool(value); }
  void operator()(int32_t value) const { json.Int(value); }
  void operator()(int64_t value) const { json.Int(value); }
  void operator()(double value) const {
    std::isfinite(value) ? json.Double(value) : json.String(ToString(value));
  }
  void operator()(const std::string& value) const { json.String(value); }
  void operator()(BlockRef value) const { json.Int(value.index); }
  void operator()(const VarRef& value) const { json.String(value.name); }
  void operator()(const Scalar& value) const { std::visit(*this, value.value); }
  void operator()(std::complex<double> value) const {
    (*this)(std::vector<double>{value.real(), value.imag()});
  }
  template <typename T>
  void operator()(const std::vector<T>& values) const {
    json.Open('[');
    for (const T& value : values) (*this)(value);
    json.Close(']');
  }
};

void WriteSlots(const VariableNameMap& slots, JsonWriter& json) {
  json.Open('{');
  for (const auto& [slot, names] : slots) ValueWriter{json.Key(slot)}(names);
  json.Close('}');
}

void WriteOps(const ProgramDesc& program, JsonWriter& json) {
  json.Open('[');
  for (const BlockDesc& block : program.Blocks()) {
    int index = 0;
    for (const OpDesc& op : block.Ops()) {
      json.Open('{')
          .Key("block")
          .Int(block.ID())
          .Key("index")
          .Int(index++)
          .Key("type")
          .String(op.Type());
      WriteSlots(SlotMapOf(op.Proto()->inputs()), json.Key("inputs"));
      WriteSlots(SlotMapOf(op.Proto()->outputs()), json.Key("outputs"));
      json.Key("attrs").Open('{');
      for (const auto& [name, value] : AttrMapOf(*op.Proto())) {
        if (name != "op_callstack") std::visit(ValueWriter{json.Key(name)}, value);
      }
      json.Close('}').Close('}');
    }
  }
  json.Close(']');
}

void WriteWeights(const Model& model, const Summary& summary, JsonWriter& json) {
  json.Open('{').Key("state").String(model.weights().ok()         ? "ok"
                                     : model.HasUnusableWeights() ? "unusable"
                                                                  : "absent");
  if (!model.origin().weights.empty()) json.Key("path").String(model.origin().weights.native());
  if (model.HasUnusableWeights()) json.Key("problem").String(MessageOf(model.weights().status()));
  json.Key("tensors")
      .Int(summary.weights)
      .Key("elements")
      .Unsigned(summary.parameters)
      .Key("bytes")
      .Unsigned(summary.weight_bytes);
  json.Close('}');
}

}  // namespace

void PrintInspectionJson(const Model& model, const Summary& summary, const Costs& costs,
                         const Arguments& arguments) {
  const ProgramDesc& program = model.program();
  JsonWriter json;
  json.Open('{').Key("path").String(model.origin().program.native());
  json.Key("format").String(program.IsPir() ? "pir" : "programdesc");
  json.Key("version").Int(program.IsPir() ? program.Proto()->pir().version() : program.Version());
  WriteTensors(summary.signature.inputs, json.Key("inputs"));
  WriteTensors(summary.signature.outputs, json.Key("outputs"));
  WriteCounts(summary.op_types, json.Key("blocks").Unsigned(program.Size()).Key("op_types"));
  WriteWeights(model, summary, json.Key("weights"));
  json.Key("bytes")
      .Open('{')
      .Key("program")
      .Unsigned(model.origin().program_bytes)
      .Key("call_stacks")
      .Unsigned(summary.call_stack_bytes)
      .Close('}');
  WriteCosts(costs, json.Key("cost"));
  if (arguments.vars) WriteVariables(program, json.Key("variables"));
  if (arguments.ops) WriteOps(program, json.Key("ops"));
  Print(json.Close('}').text());
}

}  // namespace pdesc::cli
