#include "passes/inputs.h"

#include "desc/block_access.h"
#include "desc/ports.h"
#include "support/status.h"

namespace pdesc {

std::vector<Input> InputsOf(const Graph& graph) {
  std::vector<Input> inputs;
  for (Port& port : Ports(graph.program(), Side::kInput)) {
    const Node& feed = *graph.root().nodes[port.op];
    if (!feed.results.empty() && feed.results[0].value)
      inputs.push_back({std::move(port.name), feed.results[0].value});
  }
  return inputs;
}

absl::StatusOr<Input> FindInput(const std::vector<Input>& inputs, const std::string& name) {
  const auto found = std::ranges::find(inputs, name, &Input::name);
  if (found == inputs.end()) {
    std::vector<std::string> names(inputs.size());
    std::ranges::transform(inputs, names.begin(), &Input::name);
    return absl::NotFoundError(
        Cat("there is no input ", Quote(name), DidYouMeanOrList(name, names, "inputs")));
  }
  if (!found->value->var->Tensor())
    return Invalid("input ", Quote(name), " is not declared as a tensor");
  return *found;
}

const Input* LeadingInput(const std::vector<Input>& inputs) {
  const auto rank = [](const Input& input) { return input.value->var->Dims().size(); };
  const auto found = std::ranges::max_element(inputs, {}, rank);
  return found == inputs.end() || rank(*found) == 0 ? nullptr : &*found;
}

void StartWith(Editor& editor, const Graph& graph, const std::vector<Input>& inputs,
               absl::FunctionRef<void()> add) {
  for (const Node* node : graph.root().nodes) {
    if (node->role == Role::kInput) editor.Remove(*node);
  }
  editor.Commit();
  const size_t own = editor.block().OpSize();
  add();
  BlockAccess::MoveToFront(editor.block(), editor.block().OpSize() - own);
  std::vector<Editor::End> ends(inputs.size());
  std::ranges::transform(inputs, ends.begin(), &Input::end);
  editor.AddPorts(ends, {});
}

}  // namespace pdesc
