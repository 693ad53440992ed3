// What the sweep needs of pdesc's insides: the entries, a way to write any form of one in either
// dialect, and the traits of a program. It answers each line of JSON with another.

#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "analysis/target_facts.h"
#include "analysis/traits.h"
#include "graph/editor.h"
#include "graph/infer.h"
#include "graph/spelling.h"
#include "pdesc/model/model_io.h"

namespace pdesc::sweep {
namespace {

using Json = nlohmann::json;
using ops::Param;

template <typename T>
T OrRefuse(absl::StatusOr<T> result) {
  if (!result.ok()) ops::Refuse(result.status().ToString());
  return *std::move(result);
}

Json AsJson(const Param& param, const ops::Arg& arg) {
  if (!arg.words.empty()) return arg.words[0];
  Json numbers = Json::array();
  for (const Number& number : arg.numbers)
    numbers.push_back(number.is_real() ? Json(number.real()) : Json(number.whole().declared()));
  return !arg.is_given() ? Json() : IsListType(param.type) ? numbers : numbers[0];
}

Json Describe(const ops::OpDef& def, const Param& param) {
  constexpr std::array kKinds = {"data", "index", "condition", "tensor", "attribute", "dtype"};
  Json operand_of = Json::array();
  for (const ops::Spelling& spelling : def.pir) {
    if (std::ranges::count(spelling.operands, param.name) > 0) operand_of.push_back(spelling.name);
  }
  return {{"name", param.name},
          {"kind", kKinds[param.kind]},
          {"type", proto::AttrType_Name(param.type)},
          {"default", AsJson(param, param.fallback)},
          {"words", param.words},
          {"is_optional", param.Is(Param::kOptional)},
          {"is_list", param.Is(Param::kList)},
          {"is_fixed", param.Is(Param::kFixed)},
          {"in_legacy", !param.Is(Param::kPirOnly)},
          {"in_pir", !param.Is(Param::kLegacyOnly)},
          {"has_slot", !param.tensor_slot.empty() || !param.list_slot.empty()},
          {"operand_of", operand_of}};
}

Json Entries() {
  Json all = Json::array();
  for (const ops::OpDef& def : ops::AllOps()) {
    Json& entry = all.emplace_back(Json{{"name", def.name},
                                        {"types", ops::TypeNames(def.types)},
                                        {"spellings", Json::array()},
                                        {"is_defined", def.define != nullptr}});
    for (const Param& param : def.params) entry["params"].push_back(Describe(def, param));
    for (const ops::Spelling& spelling : def.pir) entry["spellings"].push_back(spelling.name);
  }
  return all;
}

Json Traits(const std::string& path) {
  const Model model = OrRefuse(LoadModel(path, {.ignore_weights = true}));
  Graph graph(model.program());
  Infer(graph);
  Json nodes = Json::array();
  for (const Node* node : graph.nodes()) {
    std::vector<std::string> own;
    std::vector<std::string> context;
    for (const Trait& trait : TraitsOf(*node))
      (trait.is_context ? context : own).push_back(trait.ToString());
    if (!own.empty()) nodes.push_back({TypeOutOfPlace(*node->op), own, context});
  }
  return nodes;
}

// One program, as it is being written.
class Writer {
 public:
  explicit Writer(const Json& request) : editor_(Empty(request)) {}

  Json Input(const Json& request) {
    const std::string name = request["name"];
    const Fact fact = Fact::Of(TypeNamed(request["dtype"]), request["shape"].get<Ints>());
    const ops::Operand* tensor = editor_.Declare(editor_.block(), name, fact);
    if (request["is_weight"]) {
      editor_.block().Var(name)->SetPersistable(true);
      if (editor_.program().IsPir()) editor_.block().AppendOp(PirParameter(name));
    } else {
      inputs_.push_back({name, name});
    }
    return Remember(tensor);
  }

  Json Add(const Json& request) {
    ops::Call call(request["op"].get<std::string>(), {});
    for (const auto& [name, value] : request["args"].items())
      call[name] = ArgOf(*call.def().Find(name), value);
    for (const ops::Spelling& spelling : call.def().pir) {
      if (request["spelling"] == spelling.name) call.spelling = &spelling;
    }
    call.Infer();
    if (request["spelling"] == "shape64") call.facts[0][0].type = proto::VarType::INT64;
    Json results = Json::object();
    for (size_t i = 0; i < call.facts.size(); ++i) {
      const ops::Result& result = call.def().results[i];
      if (i > 0 && (!result.same_as.empty() || result.Is(ops::Result::kScratch))) continue;
      for (const Fact& fact : call.facts[i]) {
        call.outputs[i].push_back(editor_.Temporary(call.def().name, fact));
        results[i == 0 ? "" : std::string(result.name)].push_back(Remember(call.outputs[i].back()));
      }
    }
    editor_.Add(call);
    if (!editor_.program().IsPir()) AsAnExportHasIt(call, request["terse"]);
    return results;
  }

  Json Save(const Json& request) {
    std::vector<Editor::End> outputs;
    for (const std::string name : request["outputs"])
      outputs.push_back({Cat("out", outputs.size()), name});
    editor_.AddPorts(inputs_, outputs);
    std::ofstream(request["path"].get<std::string>(), std::ios::binary)
        << OrRefuse(SerializeProgram(editor_.program(), OwnFormat(editor_.program())));
    return true;
  }

 private:
  static ProgramDesc Empty(const Json& request) {
    if (!request["pir_version"].is_null()) return EmptyPir(request["pir_version"]);
    ProgramDesc program;
    return FactsOfEntries().Stamp(program), program;
  }

  static DataType TypeNamed(const std::string& name) { return DataTypeFromName(name).value(); }

  Json Remember(const ops::Operand* tensor) {
    tensors_[tensor->var->Name()] = tensor;
    return {{"name", tensor->var->Name()},
            {"dtype", DataTypeName(tensor->fact.type)},
            {"shape", tensor->var->GetShape()}};
  }

  // {"tensor": NAME}, {"tensors": [NAME]}, a word, a number or a list of numbers.
  ops::Arg ArgOf(const Param& param, const Json& value) const {
    if (value.contains("tensor")) return tensors_.at(value["tensor"]);
    if (value.contains("tensors")) {
      ops::Operands tensors;
      for (const std::string name : value["tensors"]) tensors.push_back(tensors_.at(name));
      return tensors;
    }
    if (value.is_string())
      return param.kind == Param::kDataType ? ops::Arg(TypeNamed(value)) : value.get<std::string>();
    Numbers numbers;
    for (const Json& item : value) {
      numbers.push_back(item.is_number_float() ? Number(item.get<double>())
                        : item.is_boolean()    ? Number(item.get<bool>())
                                               : Number(item.get<int64_t>()));
    }
    return numbers;
  }

  // Undoes the care that the editor takes: axes stay as they were given. If it is to be `terse`,
  // defaults and unread results are left out too.
  void AsAnExportHasIt(const ops::Call& call, bool terse) {
    OpDesc& op = *editor_.block().Op(editor_.block().OpSize() - 1);
    if (op.Type() != call.def().name) return;
    for (const Param& param : call.def().params) {
      const ops::Arg& arg = call[param.name];
      const std::optional<Attribute> value = AttributeOf(arg.numbers, param.type);
      if (!arg.is_constant || !op.HasAttr(param.name)) continue;
      if (value && !arg.numbers.empty() &&
          std::ranges::any_of(arg.numbers, [](const Number& n) { return n.real() < 0; }) &&
          param.kind != Param::kDataType)
        op.SetAttr(param.name, *value);
      const std::optional<Numbers> written = NumbersOf(*op.FindAttr(param.name));
      // Every exporter writes these, and an entry's default for them is not Paddle's.
      const bool is_always_written =
          param.name == "interp_method" || param.name == "pooling_type" || param.name == "is_test";
      if (terse && !is_always_written && param.fallback.is_given() &&
          arg.words == param.fallback.words &&
          written.value_or(Numbers()) == param.fallback.numbers)
        op.RemoveAttr(param.name);
    }
    for (const ops::Result& result : call.def().results) {
      if (terse && result.Is(ops::Result::kScratch)) op.RemoveOutput(result.name);
    }
  }

  Editor editor_;
  std::vector<Editor::End> inputs_;
  std::map<std::string, const ops::Operand*> tensors_;
};

Json Answer(const Json& request, std::optional<Writer>& writer) {
  const std::string job = request["do"];
  if (job == "entries") return Entries();
  if (job == "traits") return Traits(request["path"]);
  if (job == "begin") return writer.emplace(request), true;
  if (job == "input") return writer->Input(request);
  return job == "add" ? writer->Add(request) : writer->Save(request);
}

}  // namespace
}  // namespace pdesc::sweep

int main() try {
  std::optional<pdesc::sweep::Writer> writer;
  for (std::string line; std::getline(std::cin, line);) {
    nlohmann::json reply;
    try {
      reply["done"] = pdesc::sweep::Answer(nlohmann::json::parse(line), writer);
    } catch (const pdesc::ops::Decline& decline) {
      reply["unfit"] = decline.why;
    }
    std::cout << reply << std::endl;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
