#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "pdesc/analysis/check.h"

namespace pdesc {

struct Place {
  std::optional<int> block = {};
  std::optional<int> op = {};
  std::optional<std::string> variable = {};
};

inline Place PlaceOf(const Node& node) { return {node.region->block->ID(), node.position}; }

// Collects findings. One with the code and the message of an earlier one only adds to its count.
class Findings {
 public:
  Finding& Add(Severity severity, std::string code, Place place, std::string message,
               std::string advice);
  void Error(std::string code, Place place, std::string message, std::string advice) {
    Add(Severity::kError, std::move(code), std::move(place), std::move(message), std::move(advice));
  }
  void Warn(std::string code, Place place, std::string message, std::string advice) {
    Add(Severity::kWarning, std::move(code), std::move(place), std::move(message),
        std::move(advice));
  }

  bool HasErrors() const { return pdesc::HasErrors(findings_); }
  const std::vector<Finding>& all() const { return findings_; }
  // Errors first.
  std::vector<Finding> Take() &&;

 private:
  std::vector<Finding> findings_;
  std::map<std::string, size_t> positions_;
};

inline constexpr const char* kExportAgain = "export the model again";

// The parts of the check, one to a file.
void CheckBlocks(const ProgramDesc& program, Findings& findings);
void CheckDeclarations(const ProgramDesc& program, Findings& findings);
void CheckOps(const ProgramDesc& program, Findings& findings);
void CheckDataFlow(const Graph& graph, Findings& findings);
void CheckDialects(const Graph& graph, Findings& findings);
// These two find nothing that stops a pass.
void CheckOpTypes(const Graph& graph, const CustomOps& custom_ops, Findings& findings);
void CheckCalls(Graph& graph, const CustomOps& custom_ops, Findings& findings);

}  // namespace pdesc
