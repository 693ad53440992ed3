#include "analysis/draw/dot.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "analysis/draw/fold.h"
#include "support/strings.h"

namespace pdesc {
namespace {

constexpr size_t kLongestLine = 80;
constexpr size_t kMostLines = 12;
constexpr int kDeepestCluster = 64;

// Graphviz gives a meaning to backslashes and to HTML entities, even in a quoted label.
std::string DotLabel(const std::vector<std::string>& lines) {
  std::vector<std::string> escaped;
  for (const std::string& line : absl::MakeSpan(lines).subspan(0, kMostLines)) {
    const std::string shown =
        Printable(line.substr(0, kLongestLine)) + (line.size() > kLongestLine ? "..." : "");
    escaped.push_back(absl::StrReplaceAll(shown, {{"\\", "\\\\"},
                                                  {"\"", "\\\""},
                                                  {"&", "&amp;"},
                                                  {"\xef\xbf\xbe", "?"},
                                                  {"\xef\xbf\xbf", "?"}}));
  }
  if (lines.size() > kMostLines) escaped.push_back(Cat("and ", lines.size() - kMostLines, " more"));
  return "label=\"" + absl::StrJoin(escaped, "\\n") + "\"";
}

std::string SizeOf(const VarDesc& var) { return var.TryGetDataType() ? ShapeText(var.Dims()) : ""; }

class DotWriter {
 public:
  DotWriter(const Graph& graph, const Sketch& sketch, size_t boxes_shown,
            const std::map<std::string, std::string>& keys)
      : graph_(graph), sketch_(sketch), closed_(sketch.boxes.size()) {
    if (sketch.boxes.size() <= boxes_shown) return;
    root_ = FoldOf(sketch, boxes_shown, keys);
    FindClosed(root_, "");
  }

  std::string Write() && {
    const std::string nodes = WriteRegion(graph_.root(), 0);
    return Cat(
        "digraph model {\n  graph [fontname=\"Helvetica\", fontsize=10, ranksep=0.3, "
        "nodesep=0.3];\n",
        "  node [fontname=\"Helvetica\", fontsize=11, shape=box, style=\"rounded,filled\", "
        "fillcolor=\"#f2f2f2\", color=\"#777777\", height=0.3];\n",
        "  edge [fontname=\"Helvetica\", fontsize=9, color=\"#777777\", fontcolor=\"#555555\", "
        "arrowsize=0.7];\n",
        nodes, edges_, "}\n");
  }

 private:
  void FindClosed(const Fold& fold, const std::string& outer) {
    for (const Fold& part : fold.parts) {
      if (part.is_open) {
        FindClosed(part, part.title);
      } else if (!part.is_box()) {
        std::fill(closed_.begin() + part.first, closed_.begin() + part.end,
                  std::pair(&part, outer));
      }
    }
  }

  // A fold goes by its last box, which for a loop is the loop itself.
  int Shown(int box) const { return closed_[box].first ? closed_[box].first->end - 1 : box; }
  std::string Id(int box) const { return Cat("op", Shown(box)); }

  // Null for an op that has no box of its own.
  const int* BoxOf(const Node* node) const {
    const auto found = sketch_.box_of.find(node);
    return found != sketch_.box_of.end() && sketch_.boxes[found->second].node == node
               ? &found->second
               : nullptr;
  }

  // Between two folds, the first tensor stands for all.
  void Edge(const std::string& from, const std::string& to, const VarDesc& var, bool crosses,
            bool is_of_a_fold) {
    if (is_of_a_fold && (from == to || !joined_.emplace(from, to).second)) return;
    std::vector<std::string> lines = {" " + var.Name(), " " + SizeOf(var)};
    if (crosses) lines.erase(lines.begin());  // Its end has the name.
    edges_ +=
        Cat("  ", from, " -> ", to, " [", DotLabel(lines), crosses ? ", style=dashed" : "", "];\n");
  }

  // A tensor that comes from outside the selection, or is used there.
  std::string Boundary(const VarDesc& var, bool leaving) {
    const auto [entry, fresh] =
        boundaries_.try_emplace({&var, leaving}, Cat("boundary", boundaries_.size()));
    if (fresh)
      edges_ += Cat("  ", entry->second, " [", DotLabel({var.Name()}),
                    ", shape=ellipse, style=dashed];\n");
    return entry->second;
  }

  void Connect(int index) {
    const Box& box = sketch_.boxes[index];
    const bool is_folded = closed_[index].first != nullptr;
    for (const Wire& wire : box.inputs) {
      const VarDesc& var = *wire.value->var;
      const bool crosses = wire.from == kFromOutside;
      Edge(crosses ? Boundary(var, false) : Id(wire.from), Id(index), var, crosses,
           is_folded || (!crosses && closed_[wire.from].first));
    }
    for (const Value* value : box.leaving)
      Edge(Id(index), Boundary(*value->var, true), *value->var, true, is_folded);
  }

  std::string WriteBox(int index) {
    Connect(index);
    if (Shown(index) != index) return "";
    if (const auto& [fold, outer] = closed_[index]; fold) {
      const std::string size = Counted(fold->end - fold->first, "op");
      return Cat("  ", Id(index), " [",
                 DotLabel({fold->title, outer.empty() ? size : Cat(size, " in ", outer)}),
                 ", shape=box3d, style=filled, fillcolor=\"#fdf0d5\"];\n");
    }
    const Box& box = sketch_.boxes[index];
    std::vector<std::string> lines = {box.title};
    for (const Value* weight : box.weights)
      lines.push_back(NameOfWeight(*weight) + "  " + SizeOf(*weight->var));
    for (const Node* constant : box.constants)
      lines.push_back(ToString(constant->op->GetNullableAttr("value")));
    const char* style = box.is_port        ? ", shape=ellipse, fillcolor=\"#d9f0d3\""
                        : lines.size() > 1 ? ", fillcolor=\"#dbe9f6\""
                                           : "";
    return Cat("  ", Id(index), " [", DotLabel(lines), style, "];\n");
  }

  std::string WriteRegion(const Region& region, int depth) {
    std::string text;
    for (const Node* node : region.nodes) {
      const int* box = BoxOf(node);
      if (box) text += WriteBox(*box);
      for (const Region* inner : node->regions) {
        const std::string nodes = depth < kDeepestCluster ? WriteRegion(*inner, depth + 1) : "";
        if (nodes.empty()) continue;
        const int id = inner->block->ID();
        text += Cat("  subgraph cluster", id, " {\n  ",
                    DotLabel({Cat("block ", id, " of ", node->op->Type())}),
                    "; style=rounded; color=\"#e08214\";\n", nodes, "  }\n");
        // A region's last op gives the values of the op that runs it.
        const int* last =
            inner->nodes.back()->role == Role::kYield ? BoxOf(inner->nodes.back()) : nullptr;
        if (box && last && Shown(*last) != Shown(*box))
          edges_ += Cat("  ", Id(*last), " -> ", Id(*box), " [style=dotted];\n");
      }
    }
    return text;
  }

  const Graph& graph_;
  const Sketch& sketch_;
  Fold root_;
  // For each box, the closed fold that it is in, and the title of the one around that.
  std::vector<std::pair<const Fold*, std::string>> closed_;
  absl::flat_hash_map<std::pair<const VarDesc*, bool>, std::string> boundaries_;
  absl::flat_hash_set<std::pair<std::string, std::string>> joined_;
  std::string edges_;
};

}  // namespace

std::string WriteDot(const Graph& graph, const Sketch& sketch, size_t boxes_shown,
                     const std::map<std::string, std::string>& keys) {
  return DotWriter(graph, sketch, boxes_shown, keys).Write();
}

std::string ShapeText(absl::Span<const int64_t> dims) {
  if (dims.empty()) return "scalar";
  return absl::StrJoin(dims, "×", [](std::string* out, int64_t dim) {
    *out += dim < 0 ? "?" : std::to_string(dim);
  });
}

}  // namespace pdesc
