#include "pdesc/analysis/draw.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "analysis/draw/select.h"
#include "analysis/graph.h"
#include "desc/pir_names.h"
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
  DotWriter(const ProgramDesc& program, const Uses& uses, const OpSet& selected)
      : program_(program), uses_(uses), selected_(selected), drawn_(program.Size()) {
    for (const OpDesc* op : OpsInRunOrder(program.Block(0))) ids_.emplace(op, ids_.size());
    for (const Side side : {Side::kInput, Side::kOutput}) {
      for (const Port& port : Ports(program, side))
        port_names_[program.Block(0).Op(port.op)] = port.name;
    }
  }

  std::string Write() && {
    const std::string nodes = WriteBlock(program_.Block(0), 0);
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
  static bool IsFolded(const OpDesc& op) { return op.Type() == kPirParameter || IsPirConstant(op); }
  std::string Id(const OpDesc* op) const { return Cat("op", ids_.at(op)); }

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

  // Draws the edges into `op`, and adds what is folded into it to `lines`.
  void Connect(const OpDesc& op, std::vector<std::string>& lines) {
    const bool lists_captures = !program_.IsPir() && !op.SubBlockIds().empty();
    for (const VarDesc* var : OwnAccessesOf(op).reads) {
      const auto is_condition = [&](const char* slot) {
        return op.InputOrEmpty(slot) == std::vector{var->Name()};
      };
      if (var->GetType() == proto::VarType::FEED_MINIBATCH ||
          (lists_captures && !is_condition("Condition") && !is_condition("Cond")))
        continue;
      if (var->Persistable()) {
        lines.push_back(var->Name() + "  " + SizeOf(*var));
        continue;
      }
      bool from_outside = true;
      for (const OpDesc* source : uses_.Sources(op, *var)) {
        if (IsPirConstant(*source)) lines.push_back(ToString(source->GetNullableAttr("value")));
        if (selected_.contains(source) && !IsFolded(*source))
          Edge(Id(source), Id(&op), *var, false);
        from_outside &= !selected_.contains(source) && !IsFolded(*source);
      }
      if (from_outside) Edge(Boundary(*var, false), Id(&op), *var, true);
    }
    for (const VarDesc* var : OwnAccessesOf(op).writes) {
      const auto readers = uses_.Readers(*var);
      const auto [leaves, fresh] = leaves_.try_emplace(var, false);
      if (fresh)
        leaves->second = std::any_of(readers.begin(), readers.end(), [&](const OpDesc* reader) {
          return !selected_.contains(reader);
        });
      if (leaves->second && !var->Persistable()) Edge(Id(&op), Boundary(*var, true), *var, true);
    }
  }

  std::string WriteOp(const OpDesc& op) {
    const auto port = port_names_.find(&op);
    std::vector<std::string> lines = {
        port != port_names_.end() ? port->second
                                  : op.Type().substr(op.Type().starts_with("pd_op.") ? 6 : 0)};
    Connect(op, lines);
    const char* style = port != port_names_.end() ? ", shape=ellipse, fillcolor=\"#d9f0d3\""
                        : lines.size() > 1        ? ", fillcolor=\"#dbe9f6\""
                                                  : "";
    return Cat("  ", Id(&op), " [", DotLabel(lines), style, "];\n");
  }

  std::string WriteBlock(const BlockDesc& block, int depth) {
    drawn_[block.ID()] = true;
    std::string text;
    for (const OpDesc& op : block.Ops()) {
      if (selected_.contains(&op) && !IsFolded(op)) text += WriteOp(op);
      for (const int id : op.SubBlockIds()) {
        if (drawn_[id] || depth >= kDeepestCluster) continue;
        const std::string inner = WriteBlock(program_.Block(id), depth + 1);
        if (inner.empty()) continue;
        text += Cat("  subgraph cluster", id, " {\n  ",
                    DotLabel({Cat("block ", id, " of ", op.Type())}),
                    "; style=rounded; color=\"#e08214\";\n", inner, "  }\n");
        // A region's last op gives the values of the op that runs it.
        const OpDesc* last = program_.Block(id).AllOps().back();
        if (last->Type() == kPirYield && selected_.contains(last) && selected_.contains(&op))
          edges_ += Cat("  ", Id(last), " -> ", Id(&op), " [style=dotted];\n");
      }
    }
    return text;
  }

  const ProgramDesc& program_;
  const Uses& uses_;
  const OpSet& selected_;
  std::vector<bool> drawn_;
  absl::flat_hash_map<const OpDesc*, size_t> ids_;
  absl::flat_hash_map<const OpDesc*, std::string> port_names_;
  absl::flat_hash_map<std::pair<const VarDesc*, bool>, std::string> boundaries_;
  absl::flat_hash_map<const VarDesc*, bool> leaves_;
  std::string edges_;
};

}  // namespace

absl::StatusOr<std::string> ToDot(const ProgramDesc& program, const Selection& selection) {
  RETURN_IF_ERROR(CheckStructure(*program.Proto()));
  const Uses uses(program);
  ASSIGN_OR_RETURN(const OpSet selected, SelectOps(program, uses, selection));
  return DotWriter(program, uses, selected).Write();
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
