// Replacing the ops that the target lacks or runs wrongly.

#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include "graph/infer.h"
#include "graph/spelling.h"
#include "passes/adapt/adaptation.h"

namespace pdesc {
namespace {

// What a mend adds may have a quirk of its own.
constexpr int kMostRounds = 12;

struct Obstacle {
  const Quirk& quirk;
  const Node& node;
  bool is_certain;
  std::string why_stuck = {};
};

void Record(const Obstacle& obstacle, bool mended, Adaptation& adaptation) {
  const Quirk& quirk = obstacle.quirk;
  const Place place = adaptation.PlaceOf(*obstacle.node.op, obstacle.node.position);
  const std::string code(quirk.code);
  const bool names_op = code == "target-op" ||
                        absl::StrContains(quirk.problem, absl::StripSuffix(quirk.op_type, "_v2"));
  const std::string problem =
      Cat(quirk.problem, names_op ? "" : " (" + Printable(quirk.op_type) + ")");
  if (!obstacle.is_certain) return adaptation.Unsure(code, place, problem, mended);
  if (mended) return adaptation.Mended(code, place, problem);
  if (code == "target-op") adaptation.undefinable.insert(obstacle.node.op->Type());
  adaptation.Stuck(code, place, Cat(problem, ", and ", obstacle.why_stuck),
                   "export the model without this form");
}

// In the order of the nodes, and for one node in that of the quirks.
std::vector<Obstacle> FindObstacles(Graph& graph, const std::vector<Quirk>& all) {
  absl::flat_hash_map<std::string_view, std::vector<const Quirk*>> by_type;
  for (const Quirk& quirk : all) by_type[quirk.op_type].push_back(&quirk);
  std::vector<Obstacle> obstacles;
  for (const Node* node : graph.nodes()) {
    const auto quirks = by_type.find(node->def ? node->def->name : ShortType(*node->op));
    if (quirks == by_type.end()) continue;
    Infer(graph);
    const auto call = node->def ? std::optional(CallOf(*node)) : std::nullopt;
    for (const Quirk* quirk : quirks->second) {
      const std::optional<bool> applies = quirk->AppliesTo(*node, call);
      if (applies != false) obstacles.push_back({*quirk, *node, quirk->certain && applies});
    }
  }
  return obstacles;
}

// Mends one obstacle of each node, and says whether it mended any. If not, it may record those
// left.
bool MendOnce(Graph& graph, const std::vector<Quirk>& quirks, Adaptation& adaptation, bool is_last,
              bool records) {
  std::vector<Obstacle> obstacles = FindObstacles(graph, quirks);
  std::optional<Editor> editor;
  const Node* mended = nullptr;
  for (Obstacle& obstacle : obstacles) {
    obstacle.why_stuck =
        obstacle.quirk.mend ? "its mend does not remove it" : "no other ops do the same";
    if (!obstacle.quirk.mend || !obstacle.node.def || is_last || mended == &obstacle.node) continue;
    if (!editor) editor.emplace(graph);
    if (std::optional<std::string> why = editor->Replace(obstacle.node, obstacle.quirk.mend)) {
      obstacle.why_stuck = *std::move(why);
    } else {
      Record(obstacle, true, adaptation);
      mended = &obstacle.node;
    }
  }
  if (!editor || !mended) {
    for (const Obstacle& obstacle : obstacles) {
      if (records) Record(obstacle, false, adaptation);
    }
    return false;
  }
  adaptation.Adopt(*editor, graph);
  return true;
}

// Says whether it left the program as it was.
bool MendAll(const std::vector<Quirk>& quirks, Adaptation& adaptation, Graph* graph, bool records) {
  if (quirks.empty()) return true;
  std::optional<Graph> own;
  for (int round = 0;; ++round) {
    if (!graph || round > 0) graph = &own.emplace(adaptation.program);
    if (!MendOnce(*graph, quirks, adaptation, round == kMostRounds, records)) return round == 0;
  }
}

}  // namespace

// Before the other steps, since a definition may need any of them. MendQuirks records what is left.
bool DefineWhatIsLacking(Adaptation& adaptation, Graph* graph) {
  std::vector<Quirk> quirks = adaptation.lacked();
  std::ranges::copy_if(adaptation.target.quirks, std::back_inserter(quirks),
                       [](const Quirk& quirk) { return quirk.mend == rewrites::AsDefined; });
  return MendAll(quirks, adaptation, graph, false);
}

void MendQuirks(const std::vector<Quirk>& quirks, Adaptation& adaptation, Graph* graph) {
  MendAll(quirks, adaptation, graph, true);
}

}  // namespace pdesc
