#include "analysis/page/facts.h"

#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "analysis/cost.h"
#include "analysis/draw/dot.h"
#include "analysis/draw/fold.h"
#include "analysis/page/spread.h"
#include "analysis/shapes.h"
#include "desc/attribute_storage.h"
#include "model/model_access.h"
#include "support/json_writer.h"
#include "support/status.h"

namespace pdesc {
namespace {

using NameTable = std::map<std::string, std::string>;

constexpr size_t kBoxesAtFirst = 36;
constexpr size_t kLongestText = 400;

// Numbers things in the order in which they are first met.
template <typename T>
class Numbering {
 public:
  int operator()(const T& item) {
    const auto [entry, is_new] = numbers_.try_emplace(item, static_cast<int>(items_.size()));
    if (is_new) items_.push_back(item);
    return entry->second;
  }
  const std::vector<T>& items() const { return items_; }

 private:
  absl::flat_hash_map<T, int> numbers_;
  std::vector<T> items_;
};

// As a POSIX shell takes it for one word, whatever it holds.
std::string ShellWord(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("_-./@:=+", static_cast<char>(c));
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  if (Printable(text) == text)
    return Cat("'", absl::StrReplaceAll(ForAbseil(text), {{"'", "'\\''"}}), "'");
  return Cat("$'", Printable(absl::StrReplaceAll(ForAbseil(text), {{"\\", "\\\\"}, {"'", "\\'"}})),
             "'");
}

// The innermost frame of its call stack that is not Paddle's own, and the code that follows it.
std::string LineThatMade(const OpDesc& op) {
  const proto::OpDesc::Attr* stack = op.FindAttr("op_callstack");
  for (int i = stack ? stack->strings_size() : 0; i-- > 0;) {
    const std::string& frame = stack->strings(i);
    const auto has = [&](const char* part) { return absl::StrContains(frame, part); };
    if (!has("File \"") || has("-packages/paddle/") || has("-packages\\paddle\\") ||
        has("/python/paddle/") || has("File \"<") || has("decorator"))
      continue;
    const bool has_code =
        i + 1 < stack->strings_size() && !absl::StrContains(stack->strings(i + 1), "File \"");
    const auto shown = [](const std::string& line) {
      return Printable(std::string(absl::StripAsciiWhitespace(line)));
    };
    const std::string place = frame.substr(0, frame.find('\n'));
    return Cat(shown(place), "\n",
               shown(has_code ? stack->strings(i + 1) : frame.substr(place.size())));
  }
  return "";
}

class FactWriter {
 public:
  FactWriter(const AnyModel& model, const ProgramDesc& program, const PageOptions& options)
      : model_(std::get_if<Model>(&model)),
        path_(model_ ? model_->origin().program : std::get<LiteModel>(model).path),
        weights_(WeightsOf(model)),
        keys_(KeysOfWeights(model)),
        options_(options),
        graph_(program) {}

  absl::StatusOr<std::string> Write() && {
    ASSIGN_OR_RETURN(const NodeSet selected, SelectNodes(graph_, options_.selection));
    sketch_ = SketchOf(graph_, selected);
    if (sketch_.boxes.empty()) return absl::NotFoundError("there is no op to draw");
    for (const auto& [node, box] : sketch_.box_of) {
      if (sketch_.boxes[box].node != node) absorbed_[box].insert(node->op->Type());
    }
    json_.Open('{');
    WriteOverview();
    json_.Key("ops").Open('[');
    for (const Box& box : sketch_.boxes) WriteOp(box);
    json_.Close(']').Key("tensors").Open('[');
    for (const Value* value : tensors_.items()) WriteTensor(*value);
    json_.Close(']').Key("weights").Open('[');
    for (const std::string& name : weight_names_.items()) RETURN_IF_ERROR(WriteWeight(name));
    json_.Close(']').Key("root");
    WriteFold(FoldOf(sketch_, kBoxesAtFirst, keys_));
    WriteLists();
    json_.Key("texts").Open('[');
    for (const std::string& text : texts_.items()) json_.String(text);
    return json_.Close(']').Close('}').text();
  }

 private:
  void Text(std::string_view key, std::string_view text) { json_.Key(key).String(Printable(text)); }

  // Paddle-Lite's ops are its own, so nothing is inferred of them.
  void WriteOverview() {
    Text("title", path_.empty() ? "model" : ToText(path_));
    json_.Key("notes").Open('[');
    if (model_) {
      const Costs costs = CountCosts(graph_, options_.custom_ops);
      for (const Box& box : sketch_.boxes) {
        if (box.node->cost) costs_[box.node] = *box.node->cost;
      }
      InferShapes(graph_, options_.custom_ops);
      if (costs.assumes_batch_of_one) json_.String("Multiply-adds are for a batch of 1.");
      if (!costs.of_unknown_size.empty())
        json_.String(
            "Some multiply-adds are not counted, since sizes are open. Reshape the model to fix "
            "them.");
    }
    json_.String(
        "An op that only holds or hands over a weight or a constant counts as a part of its "
        "reader. A weight that no op here reads is left out.");
    if (model_ && model_->HasUnusableWeights()) {
      json_.String(Cat("No values of weights are shown: ", MessageOf(weights_.status()), "."));
    } else if (!weights_.ok()) {
      json_.String("The values of the weights were not loaded.");
    }
    json_.Close(']');
    if (!model_) return;
    const bool is_on_disk = !path_.empty() && !ModelAccess::IsEdited(*model_);
    if (is_on_disk) json_.Key("source").String(ShellWord(ToText(path_)));
    if (is_on_disk && !options_.params.empty())
      json_.Key("params").String(ShellWord(ToText(options_.params)));
    json_.Key("is_json").Bool(OwnFormat(graph_.program()) != Format::kBinary);
  }

  void WriteOp(const Box& box) {
    const Node& node = *box.node;
    json_.Open('{');
    Text("title", box.title);
    Text("type", node.op->Type());
    if (box.is_port) json_.Key("is_port").Bool(true);
    json_.Key("place").Ints(std::array{node.region->block->ID(), node.position});
    if (const auto cost = costs_.find(&node); cost != costs_.end())
      json_.Key("macs").Int(cost->second);
    if (const std::vector<std::string> scope = ScopeParts(*node.op); !scope.empty())
      json_.Key("scope").Int(texts_(Printable(absl::StrJoin(scope, "/"))));
    if (const std::string line = LineThatMade(*node.op); !line.empty())
      json_.Key("line").Int(texts_(line));
    if (const auto inside = absorbed_.find(sketch_.box_of.at(&node)); inside != absorbed_.end())
      json_.Key("absorbed").Int(texts_(Printable(absl::StrJoin(inside->second, ", "))));
    json_.Key("inputs").Open('[');
    for (const Wire& wire : box.inputs)
      json_.Ints(std::array{tensors_(wire.value), wire.from, texts_(Printable(wire.slot))});
    // A loop or a branch gives what its blocks yield.
    for (const Region* region : node.regions) {
      const Node* last = region->nodes.empty() ? nullptr : region->nodes.back();
      if (last && last->role == Role::kYield && sketch_.box_of.contains(last))
        json_.Ints(std::array{-1, sketch_.box_of.at(last), texts_("")});
    }
    json_.Close(']').Key("outputs").Open('[');
    for (const Use& use : node.results) {
      for (const Value* value : TensorsOf(use)) {
        if (value && value->var && !value->var->Persistable() && node.role != Role::kOutput &&
            (use.kind == Use::kNamed || value->is_read))
          json_.Int(tensors_(value));
      }
    }
    json_.Close(']').Key("leaving").Open('[');
    for (const Value* value : box.leaving) json_.Int(tensors_(value));
    json_.Close(']').Key("weights").Open('[');
    for (const Value* weight : box.weights) {
      const std::string name = NameOfWeight(*weight);
      json_.Int(weight_names_(name));
      declared_.try_emplace(name, weight->var);
      readers_[name].push_back(sketch_.box_of.at(&node));
    }
    json_.Close(']');
    WriteAttributes(box);
    json_.Close('}');
  }

  // Each is a name and a value, among the texts.
  void WriteAttributes(const Box& box) {
    const auto add = [&](std::string_view name, const Attribute& value) {
      const std::string text = ToString(value);
      json_.Int(texts_(Printable(name)));
      json_.Int(texts_(Printable(text.substr(0, kLongestText)) +
                       (text.size() > kLongestText ? "…" : "")));
    };
    json_.Key("attrs").Open('[');
    for (const Node* constant : box.constants)
      add("(constant)", constant->op->GetNullableAttr("value"));
    for (const proto::OpDesc::Attr& attr : box.node->op->Proto()->attrs()) {
      const std::string& name = attr.name();
      if (name != "op_callstack" && name != "op_namescope" && name != "struct_name")
        add(name, AttributeFromProto(attr));
    }
    json_.Close(']');
  }

  void WriteTensor(const Value& value) {
    const VarDesc& var = *value.var;
    json_.Open('{');
    Text("name", var.Name());
    const bool is_inferred = model_ && value.fact.dims && !value.fact.is_guess;
    if (const std::optional<DataType> type = var.TryGetDataType()) {
      Text("type", DataTypeName(*type));
      Text("shape", is_inferred ? ShapeText(Declared(*value.fact.dims)) : ShapeText(var.Dims()));
    }
    if (value.kind == Value::kArgument) json_.Key("is_argument").Bool(true);
    // Only block 0 can be cut.
    if (model_ && value.region == &graph_.root() && var.GetType() == proto::VarType::LOD_TENSOR)
      json_.Key("word").String(ShellWord(var.Name()));
    json_.Close('}');
  }

  absl::Status WriteWeight(const std::string& name) {
    const VarDesc& var = *declared_.at(name);
    json_.Open('{');
    Text("name", name);
    if (keys_.contains(name)) Text("key", keys_.at(name));
    if (const std::optional<DataType> type = var.TryGetDataType()) {
      Text("type", DataTypeName(*type));
      Text("shape", ShapeText(var.Dims()));
    }
    json_.Key("count").Int(var.TryGetDataType() ? ElementCount(var.Dims()).value_or(0) : 0);
    if (weights_.ok() && (*weights_)->contains(name)) {
      ASSIGN_OR_RETURN(const std::optional<Spread> spread, SpreadOf((*weights_)->at(name)));
      if (spread) {
        json_.Key("spread")
            .Open('{')
            .Key("least")
            .Double(spread->least)
            .Key("most")
            .Double(spread->most);
        json_.Key("not_finite")
            .Unsigned(spread->not_finite)
            .Key("histogram")
            .Ints(spread->histogram)
            .Close('}');
      }
    }
    json_.Close('}');
    return absl::OkStatus();
  }

  void WriteFold(const Fold& fold) {
    if (fold.is_box()) return void(json_.Int(fold.first));
    json_.Open('{');
    Text("title", fold.title);
    json_.Key("is_open").Bool(fold.is_open).Key("parts").Open('[');
    for (const Fold& part : fold.parts) WriteFold(part);
    json_.Close(']').Close('}');
  }

  // Its places are ops, and else whatever reads or writes the variable.
  void WriteMark(std::string_view kind, std::string_view label, const std::string& message,
                 const std::string& advice, const std::vector<std::pair<int, int>>& ops,
                 const std::string& variable) {
    std::set<int> boxes;
    for (const std::pair<int, int>& place : ops) {
      if (const auto found = at_place_.find(place); found != at_place_.end())
        boxes.insert(found->second);
    }
    if (const auto found = readers_.find(variable); ops.empty() && found != readers_.end())
      boxes.insert(found->second.begin(), found->second.end());
    json_.Open('{').Key("kind").String(kind);
    Text("label", label);
    Text("message", message);
    Text("advice", advice);
    if (boxes.empty() && !ops.empty()) json_.Key("is_elsewhere").Bool(true);
    json_.Key("ops").Ints(boxes).Close('}');
  }

  void WriteLists() {
    for (const auto& [node, box] : sketch_.box_of)
      at_place_[{node->region->block->ID(), node->position}] = box;
    for (const Box& box : sketch_.boxes) {
      for (const Use& use : box.node->results)
        readers_.try_emplace(std::string(use.name), 1, sketch_.box_of.at(box.node));
    }
    json_.Key("lists").Open('[');
    const auto start_list = [&](const std::string& title) {
      json_.Open('{');
      Text("title", title);
      json_.Key("marks").Open('[');
    };
    if (!options_.findings_title.empty()) {
      start_list(options_.findings_title);
      for (const Finding& found : options_.findings) {
        const bool is_of_every_op = found.code == "call-stack-paths";
        WriteMark(found.severity == Severity::kError ? "error" : "warning", found.code,
                  found.message, found.advice, is_of_every_op ? decltype(found.ops)() : found.ops,
                  found.variable.value_or(""));
      }
      json_.Close(']').Close('}');
    }
    if (!options_.differences_title.empty()) {
      start_list(options_.differences_title);
      for (const Difference& found : options_.differences)
        WriteMark("difference", NameOf(found.kind), found.message, "", found.ops, found.weight);
      json_.Close(']').Close('}');
    }
    json_.Close(']');
  }

  const Model* model_;  // Null for a Paddle-Lite model.
  const std::filesystem::path& path_;
  const absl::StatusOr<const Weights*> weights_;
  const NameTable keys_;
  const PageOptions& options_;
  Graph graph_;
  Sketch sketch_;
  JsonWriter json_;
  Numbering<std::string> texts_;
  Numbering<const Value*> tensors_;
  Numbering<std::string> weight_names_;
  absl::flat_hash_map<std::string, const VarDesc*> declared_;
  absl::flat_hash_map<const Node*, int64_t> costs_;  // Negative if unknown.
  absl::flat_hash_map<int, std::set<std::string>>
      absorbed_;  // The types of the other ops in a box.
  absl::flat_hash_map<std::pair<int, int>, int> at_place_;
  // The boxes that read a weight, or the first that writes another variable.
  std::map<std::string, std::vector<int>, std::less<>> readers_;
};

}  // namespace

absl::StatusOr<std::string> FactsForPage(const AnyModel& model, const PageOptions& options) {
  ASSIGN_OR_RETURN(const ProgramDesc* program, ProgramOf(model));
  RETURN_IF_ERROR(CheckStructure(*program->Proto()));
  return FactWriter(model, *program, options).Write();
}

}  // namespace pdesc
