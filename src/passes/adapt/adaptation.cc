#include "passes/adapt/adaptation.h"

#include "support/strings.h"

namespace pdesc {
namespace {

std::string MendAdvice(const TargetFacts& target) {
  return Cat("`pdesc convert --target ", Printable(target.name), "` mends it");
}

}  // namespace

void Adaptation::Mended(std::string code, Place place, std::string_view message) {
  findings
      .Add(Severity::kError, std::move(code), std::move(place), Cat(target.runtime, " ", message),
           MendAdvice(target))
      .mendable = true;
}

void Adaptation::Stuck(std::string code, Place place, std::string_view message,
                       std::string advice) {
  findings
      .Add(Severity::kError, std::move(code), std::move(place), Cat(target.runtime, " ", message),
           "convert cannot mend it; " + std::move(advice))
      .mendable = false;
}

void Adaptation::LacksOp(Place place, const OpDesc& op) {
  Stuck("target-op", std::move(place), Cat("has no op ", Quote(op.Type())),
        "cut it off with `pdesc extract`, or register it there as a custom op");
}

void Adaptation::Unsure(std::string code, Place place, std::string_view message, bool mended) {
  findings
      .Add(Severity::kWarning, std::move(code), std::move(place), Cat(target.runtime, " ", message),
           mended ? MendAdvice(target) : "convert leaves it as it is; try the model there")
      .mendable = mended;
}

}  // namespace pdesc
