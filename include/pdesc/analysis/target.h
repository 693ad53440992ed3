#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

namespace pdesc {

struct TargetFacts;

// What is known of one runtime: which formats, ops and types it takes. See docs/targets.md.
class Target {
 public:
  static constexpr int kLowestOpset = 11;
  static constexpr int kHighestOpset = 26;

  // One of Names(), whatever its case and punctuation, or the path of a target file.
  static absl::StatusOr<Target> Find(std::string_view name);
  // "onnx", at another opset than the usual one.
  static absl::StatusOr<Target> Onnx(int opset);
  static std::vector<std::string> Names();

  const std::string& name() const;

 private:
  friend const TargetFacts& FactsOf(const Target& target);

  explicit Target(std::shared_ptr<const TargetFacts> facts) : facts_(std::move(facts)) {}

  std::shared_ptr<const TargetFacts> facts_;
};

}  // namespace pdesc
