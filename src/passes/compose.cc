#include <set>

#include "analysis/shapes.h"
#include "analysis/sound.h"
#include "analysis/target_facts.h"
#include "desc/ports.h"
#include "graph/dead_code.h"
#include "graph/programs.h"
#include "model/model_access.h"
#include "passes/for_inference.h"
#include "passes/inputs.h"
#include "passes/reporting.h"
#include "passes/side_files/updating.h"
#include "pdesc/passes/convert.h"
#include "pdesc/passes/surgery.h"

namespace pdesc {
namespace {

using Ends = std::vector<Editor::End>;
using Names = std::set<std::string, std::less<>>;

// One of the two models, taken apart.
struct Half {
  explicit Half(const Model& source) : model(source), graph(source.program()), editor(graph) {
    for (const auto& [side, ends] : {std::pair(Side::kInput, &inputs), {Side::kOutput, &outputs}}) {
      for (const Port& port : Ports(source.program(), side)) {
        ends->push_back({port.name, port.variable});
        editor.Remove(*graph.root().nodes[port.op]);
      }
    }
    editor.Commit();
    editor.block().RemoveVarsIf([](const VarDesc& var) {
      return var.Persistable() && (var.Name() == "feed" || var.Name() == "fetch");
    });
    EditEveryName(editor.program(), [&](const std::string& name) { names.insert(name); });
    for (const Editor::End& end : outputs) names.insert(end.name);
    names.erase(std::string(kEmptyVarName));
  }

  std::string NewName(const std::string& name) const {
    const auto found = renames.find(name);
    return found == renames.end() ? name : found->second;
  }
  Editor::End Renamed(const Editor::End& end) const {
    return {NewName(end.name), NewName(end.variable)};
  }
  const VarDesc& VarOf(const Editor::End& end) const {
    return *model.program().Block(0).FindVar(end.variable);
  }

  const Model& model;
  const Graph graph;
  Editor editor;
  Ends inputs;
  Ends outputs;
  Names names;
  Renames renames;
};

struct Link {
  Editor::End from;
  Editor::End to;
};

std::vector<std::string> NamesOfEnds(const Ends& ends) {
  std::vector<std::string> names(ends.size());
  std::ranges::transform(ends, names.begin(), &Editor::End::name);
  return names;
}

const Editor::End* FindEnd(const Ends& ends, const std::string& name) {
  const auto found = std::ranges::find(ends, name, &Editor::End::name);
  return found == ends.end() ? nullptr : &*found;
}

absl::StatusOr<Connections> ObviousConnections(const Half& first, const Half& second) {
  if (first.outputs.size() == 1 && second.inputs.size() == 1)
    return Connections{{first.outputs[0].name, second.inputs[0].name}};
  Connections connections;
  for (const Editor::End& input : second.inputs) {
    if (FindEnd(first.outputs, input.name)) connections.emplace_back(input.name, input.name);
  }
  if (!connections.empty()) return connections;
  return Invalid("say which outputs go to which inputs: the first model gives ",
                 QuoteList(NamesOfEnds(first.outputs)), ", and the second takes ",
                 QuoteList(NamesOfEnds(second.inputs)));
}

absl::Status CheckFit(const VarDesc& from, const VarDesc& to, const Link& link, Report* report) {
  const auto describe = [](const Editor::End& end, const VarDesc& var) {
    return Cat(Quote(end.name), " (", var.Tensor() ? DataTypeName(var.GetDataType()) : "no tensor",
               " ", Shape(var.Dims()).ToString(), ")");
  };
  const std::optional<Shape> both = Shape(from.Dims()).Merge(Shape(to.Dims()));
  if (!from.Tensor() || !to.Tensor() || from.GetDataType() != to.GetDataType() || !both)
    return Refused(describe(link.from, from), " does not fit ", describe(link.to, to));
  if (*both != Shape(from.Dims()))
    Warn(report, Cat(describe(link.to, to), " has fixed sizes that are open in ",
                     describe(link.from, from), ", and the result is right only at those"));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Link>> FindLinks(const Half& first, const Half& second,
                                            const Connections& connections, Report* report) {
  std::vector<Link> links;
  Names fed;
  for (const auto& [output, input] : connections) {
    const Editor::End* from = FindEnd(first.outputs, output);
    if (!from) from = FindEnd(first.inputs, output);
    const Editor::End* to = FindEnd(second.inputs, input);
    if (!from)
      return absl::NotFoundError(
          Cat("the first model has no output ", Quote(output),
              DidYouMeanOrList(output, NamesOfEnds(first.outputs), "outputs")));
    if (!to)
      return absl::NotFoundError(
          Cat("the second model has no input ", Quote(input),
              DidYouMeanOrList(input, NamesOfEnds(second.inputs), "inputs")));
    if (!fed.insert(input).second) return Invalid("input ", Quote(input), " is fed twice");
    const Value* last = first.graph.Last(first.VarOf(*from));
    if (!FindEnd(first.outputs, output) && last && last->producer &&
        last->producer->role != Role::kInput)
      return Refused("the first model overwrites its input ", Quote(output),
                     ", so it cannot be shared");
    RETURN_IF_ERROR(CheckFit(first.VarOf(*from), second.VarOf(*to),
                             links.emplace_back(Link{*from, *to}), report));
    Changed(report, Cat("fed ", Quote(output), " to ", Quote(input)));
  }
  return links;
}

// If so, it can be the other model's own tensor, and needs no copy.
bool IsOnlyRead(const Half& half, const Editor::End& input) {
  const Value* value = half.graph.Last(half.VarOf(input));
  const auto only_reads = [](const Node* user) {
    return user->role == Role::kCompute || user->role == Role::kPack;
  };
  return value && value->producer && value->producer->role == Role::kInput &&
         std::ranges::all_of(value->users, only_reads);
}

// The names of inputs and outputs go before others, and then the first model's before the second's.
void ResolveClashes(Half& first, Half& second, Report* report) {
  const auto names_of_ends = [](const Half& half) {
    Names names;
    for (const Ends* ends : {&half.inputs, &half.outputs}) {
      for (const Editor::End& end : *ends) names.insert(end.name);
    }
    return names;
  };
  const Names first_ends = names_of_ends(first);
  const Names second_ends = names_of_ends(second);
  FreshNames fresh;
  for (const Half* half : {&first, &second}) {
    for (const std::string& name : half->names) fresh.Avoid(name);
  }
  for (const std::string& name : second.names) {
    if (!first.names.contains(name)) continue;
    Half& yielding = second_ends.contains(name) && !first_ends.contains(name) ? first : second;
    const bool is_end = &yielding == &second && second_ends.contains(name);
    const std::string plain = name + "_2";
    const bool is_free = !first.names.contains(plain) && !second.names.contains(plain);
    yielding.renames[name] = is_end && is_free ? plain : fresh.Fresh(name);
    if (!is_end) continue;
    const bool is_input = FindEnd(second.inputs, name) != nullptr;
    Warn(report,
         Cat("the second model's ", is_input ? "input " : "output ", Quote(name), " is now ",
             Quote(second.renames[name]),
             is_input && FindEnd(first.inputs, name) ? "; to share the first's, connect the two"
                                                     : ""));
  }
}

// Where the two stamps differ, so may what an op means. Paddle 2.6's ops are common ground.
absl::StatusOr<Model> InCommonTerms(const Model& model, Report* report) {
  ASSIGN_OR_RETURN(const Target target, Target::Find(FactsOfEntries().name));
  Report steps;
  absl::StatusOr<Model> converted = ConvertForTarget(model, target, Format::kBinary, &steps);
  for (std::string& warning : steps.warnings) Warn(report, std::move(warning));
  return converted;
}

// Paddle's loader rewrites a set_value by the version that the program gives it.
absl::Status StampBoth(const Half& first, const Half& second, ProgramDesc& both) {
  const auto sets_values = [](const Half& half) {
    return std::ranges::any_of(half.graph.nodes(),
                               [](const Node* node) { return node->HasType("set_value"); });
  };
  const ProgramDesc& a = first.model.program();
  const ProgramDesc& b = second.model.program();
  if (a.Version() == b.Version() && a.OpVersionMap() == b.OpVersionMap()) return absl::OkStatus();
  if (sets_values(first) && sets_values(second) &&
      a.OpVersion("set_value") != b.OpVersion("set_value"))
    return Refused("the two have set_value ops of different versions of Paddle");
  const ProgramDesc& newer = a.Version() >= b.Version() ? a : b;
  std::map<std::string, int32_t> versions = newer.OpVersionMap();
  if (sets_values(first) || sets_values(second))
    versions["set_value"] = (sets_values(first) ? a : b).OpVersion("set_value");
  both.SetVersion(newer.Version());
  if (!versions.empty()) both.SetOpVersionMap(versions);
  return absl::OkStatus();
}

absl::StatusOr<Weights> WeightsOfBoth(const Half& first, const Half& second,
                                      const ProgramDesc& both) {
  Weights weights;
  for (const Half* half : {&first, &second}) {
    RETURN_IF_ERROR(half->model.weights().status());
    for (const auto& [name, weight] : *half->model.weights())
      weights.emplace(half->NewName(name), weight);
  }
  const std::vector<std::string> declared = DeclaredWeightNames(both);
  std::erase_if(weights, [&](const auto& entry) {
    return !std::ranges::binary_search(declared, entry.first);
  });
  return weights;
}

absl::StatusOr<Model> ComposeAlike(const Model& a, const Model& b, Connections connections,
                                   Report* report) {
  Half first(a);
  Half second(b);
  if (connections.empty()) {
    ASSIGN_OR_RETURN(connections, ObviousConnections(first, second));
  }
  ASSIGN_OR_RETURN(const std::vector<Link> links, FindLinks(first, second, connections, report));
  for (const Link& link : links) {
    std::erase_if(first.outputs,
                  [&](const Editor::End& end) { return end.name == link.from.name; });
    std::erase_if(second.inputs, [&](const Editor::End& end) { return end.name == link.to.name; });
  }
  ResolveClashes(first, second, report);
  if (const size_t count = first.renames.size() + second.renames.size(); count > 0)
    Changed(report, Cat("renamed ", Counted(count, "tensor"), " whose names clashed"));
  for (const Link& link : links) {
    if (IsOnlyRead(second, link.to))
      second.renames[link.to.variable] = first.NewName(link.from.variable);
  }
  for (Half* half : {&first, &second})
    EditEveryName(half->editor.program(), [&](std::string& name) { name = half->NewName(name); });
  for (const Link& link : links) {
    if (IsOnlyRead(second, link.to)) continue;
    Editor& editor = first.editor;
    const ops::Operand* from =
        editor.Of(*editor.block().FindVar(first.NewName(link.from.variable)));
    editor.Assign(from,
                  editor.Declare(editor.block(), second.NewName(link.to.variable), from->fact));
  }

  Editor both(Concatenated(first.editor.program(), second.editor.program()));
  Ends inputs;
  Ends outputs;
  for (const Half* half : {&first, &second}) {
    for (const Editor::End& end : half->inputs) inputs.push_back(half->Renamed(end));
  }
  for (const Half* half : {&second, &first}) {
    for (const Editor::End& end : half->outputs) outputs.push_back(half->Renamed(end));
  }
  both.AddPorts(inputs, outputs);
  ProgramDesc& program = both.program();
  RETURN_IF_ERROR(StampBoth(first, second, program));
  RemoveDead(program, Dead::kAll);
  Graph graph(program);
  RETURN_IF_ERROR(RequireSound(graph, "the result would be faulty"));
  RETURN_IF_ERROR(InferShapes(graph).mismatch);
  Redeclare(program, ShapesOf(graph, Keep::kAll));
  Changed(report, Cat("inputs: ", QuoteList(NamesOfEnds(inputs), 20),
                      "; outputs: ", QuoteList(NamesOfEnds(outputs), 20)));
  if (a.weights().ok() != b.weights().ok())
    Warn(report, Cat("the ", a.weights().ok() ? "second" : "first",
                     " model has no weights, so the result has none"));
  const absl::StatusOr<Weights> weights = WeightsOfBoth(first, second, program);
  return ModelAccess::Derive(a, std::move(program), weights);
}

}  // namespace

absl::StatusOr<Model> Compose(const Model& first, const Model& second,
                              const Connections& connections, Report* report) try {
  RETURN_IF_ERROR(
      RequireForInference(Graph(first.program()), "the first model cannot be composed"));
  RETURN_IF_ERROR(
      RequireForInference(Graph(second.program()), "the second model cannot be composed"));
  Report steps;
  const bool are_alike = EditionOf(first.program()) == EditionOf(second.program());
  if (!are_alike)
    Changed(&steps,
            "the two are from different versions of Paddle, so both were put in the ops of 2.6");
  ASSIGN_OR_RETURN(const Model a,
                   are_alike ? first : At("the first model", InCommonTerms(first, &steps)));
  ASSIGN_OR_RETURN(const Model b,
                   are_alike ? second : At("the second model", InCommonTerms(second, &steps)));
  ASSIGN_OR_RETURN(const Model both, ComposeAlike(a, b, connections, &steps));
  AddTo(report, std::move(steps));
  return WithSideFilesUpdated(first, both, {.ending = &second}, report);
} catch (const ops::Decline& decline) {
  return Refused("the models cannot be composed: ", decline.why);
} catch (const Error& error) {
  return Refused("the models cannot be composed: ", error.what());
}

}  // namespace pdesc
