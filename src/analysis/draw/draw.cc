#include "pdesc/analysis/draw.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "analysis/draw/select.h"
#include "desc/ports.h"
#include "io/replace_file.h"
#include "io/run_filter.h"
#include "support/status.h"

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

std::string SizeOf(const VarDesc& var) {
  if (!var.TryGetDataType()) return "";
  if (var.Dims().empty()) return "scalar";
  return absl::StrJoin(var.Dims(), "×", [](std::string* out, int64_t dim) {
    *out += dim < 0 ? "?" : std::to_string(dim);
  });
}

class DotWriter {
 public:
  DotWriter(const Graph& graph, const NodeSet& selected) : graph_(graph), selected_(selected) {
    for (const Node* node : graph.nodes()) ids_.emplace(node, ids_.size());
    for (const Side side : {Side::kInput, Side::kOutput}) {
      for (const Port& port : Ports(graph.program(), side))
        port_names_[graph.root().nodes[port.op]] = port.name;
    }
    for (const Node* node : graph.nodes()) {
      for (const Use& use : node->operands) {
        if (use.value && !selected.contains(node)) leaving_.insert(use.value->var);
      }
    }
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
  static bool IsFolded(const Node& node) {
    return node.role == Role::kWeight || node.role == Role::kConstant;
  }
  bool IsDrawn(const Node& node) const { return selected_.contains(&node) && !IsFolded(node); }
  std::string Id(const Node* node) const { return Cat("op", ids_.at(node)); }

  void Edge(const std::string& from, const std::string& to, const VarDesc& var, bool crosses) {
    edges_ += Cat("  ", from, " -> ", to, " [", DotLabel({" " + SizeOf(var)}),
                  crosses ? ", style=dashed" : "", "];\n");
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

  // Draws the edges into `node`, and adds what is folded into it to `lines`.
  void Connect(const Node& node, std::vector<std::string>& lines) {
    absl::flat_hash_set<const Value*> seen = {nullptr};
    for (const Use& use : node.operands) {
      if (use.kind == Use::kListed || !seen.insert(use.value).second) continue;
      const VarDesc& var = *use.value->var;
      if (var.GetType() == proto::VarType::FEED_MINIBATCH) continue;
      if (var.Persistable()) {
        lines.push_back(var.Name() + "  " + SizeOf(var));
        continue;
      }
      bool from_outside = true;
      for (const Node* source : WritersOf(*use.value)) {
        if (source->role == Role::kConstant)
          lines.push_back(ToString(source->op->GetNullableAttr("value")));
        if (IsDrawn(*source)) Edge(Id(source), Id(&node), var, false);
        from_outside &= !selected_.contains(source) && !IsFolded(*source);
      }
      if (from_outside) Edge(Boundary(var, false), Id(&node), var, true);
    }
    for (const Use& use : node.results) {
      if (use.value && use.kind != Use::kImplied && leaving_.contains(use.value->var) &&
          !use.value->var->Persistable())
        Edge(Id(&node), Boundary(*use.value->var, true), *use.value->var, true);
    }
  }

  std::string WriteNode(const Node& node) {
    const auto port = port_names_.find(&node);
    std::vector<std::string> lines = {port != port_names_.end() ? port->second
                                                                : std::string(ShortType(*node.op))};
    Connect(node, lines);
    const char* style = port != port_names_.end() ? ", shape=ellipse, fillcolor=\"#d9f0d3\""
                        : lines.size() > 1        ? ", fillcolor=\"#dbe9f6\""
                                                  : "";
    return Cat("  ", Id(&node), " [", DotLabel(lines), style, "];\n");
  }

  std::string WriteRegion(const Region& region, int depth) {
    std::string text;
    for (const Node* node : region.nodes) {
      if (IsDrawn(*node)) text += WriteNode(*node);
      for (const Region* inner : node->regions) {
        const std::string nodes = depth < kDeepestCluster ? WriteRegion(*inner, depth + 1) : "";
        if (nodes.empty()) continue;
        const int id = inner->block->ID();
        text += Cat("  subgraph cluster", id, " {\n  ",
                    DotLabel({Cat("block ", id, " of ", node->op->Type())}),
                    "; style=rounded; color=\"#e08214\";\n", nodes, "  }\n");
        // A region's last op gives the values of the op that runs it.
        const Node* last = inner->nodes.back();
        if (last->role == Role::kYield && IsDrawn(*last) && IsDrawn(*node))
          edges_ += Cat("  ", Id(last), " -> ", Id(node), " [style=dotted];\n");
      }
    }
    return text;
  }

  const Graph& graph_;
  const NodeSet& selected_;
  absl::flat_hash_map<const Node*, size_t> ids_;
  absl::flat_hash_map<const Node*, std::string> port_names_;
  absl::flat_hash_map<std::pair<const VarDesc*, bool>, std::string> boundaries_;
  absl::flat_hash_set<const VarDesc*> leaving_;
  std::string edges_;
};

}  // namespace

absl::StatusOr<std::string> ToDot(const ProgramDesc& program, const Selection& selection) {
  RETURN_IF_ERROR(CheckStructure(*program.Proto()));
  const Graph graph(program);
  ASSIGN_OR_RETURN(const NodeSet selected, SelectNodes(graph, selection));
  return DotWriter(graph, selected).Write();
}

absl::Status SaveDrawing(const ProgramDesc& program, const Path& path, const Selection& selection,
                         bool overwrite) {
  const std::string ending = absl::AsciiStrToLower(path.extension().native());
  if (ending != ".dot" && ending != ".svg" && ending != ".png")
    return At(path.native(), Invalid("a drawing must end in .dot, .svg or .png"));
  if (Exists(path) && !overwrite) return AlreadyThere(path);
  absl::StatusOr<std::string> content = ToDot(program, selection);
  if (content.ok() && ending != ".dot") {
    content = RunFilter({"dot", "-T" + ending.substr(1)}, *content);
    if (absl::IsNotFound(content.status()))
      return At(path.native(),
                absl::NotFoundError(
                    "a picture needs Graphviz's `dot`; install graphviz, or write a .dot file"));
  }
  RETURN_IF_ERROR(content.status());
  return ReplaceFile(path, {Blob(*std::move(content))});
}

}  // namespace pdesc
