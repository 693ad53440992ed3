#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "pdesc/framework.pb.h"

// The op table: all that pdesc knows of each op, under both of its spellings.

namespace pdesc::ops {

class Lowering;
class Shapes;

// One PIR operand, and where the legacy op has it.
struct Operand {
  enum class Form { kRequired, kOptional, kList, kOptionalList, kFolded, kDropped };

  Form form;
  std::string_view name = {};  // The legacy slot; for kFolded, the legacy attribute.
  // For kFolded: the attribute's type, and the slots for a value known only at run time.
  proto::AttrType type = proto::INT;
  std::string_view tensor_slot = {};
  std::string_view list_slot = {};
  bool saturates = false;  // A bound, for which any large number means "the end".
};

constexpr Operand In(std::string_view slot) { return {Operand::Form::kRequired, slot}; }
constexpr Operand Optional(std::string_view slot) { return {Operand::Form::kOptional, slot}; }
constexpr Operand List(std::string_view slot) { return {Operand::Form::kList, slot}; }
constexpr Operand OptionalList(std::string_view slot) {
  return {Operand::Form::kOptionalList, slot};
}
constexpr Operand Dropped() { return {Operand::Form::kDropped}; }
constexpr Operand Folded(std::string_view attr, proto::AttrType type,
                         std::string_view tensor_slot = {}, std::string_view list_slot = {}) {
  return {Operand::Form::kFolded, attr, type, tensor_slot, list_slot};
}
constexpr Operand Bound(std::string_view attr, proto::AttrType type, std::string_view tensor_slot,
                        std::string_view list_slot) {
  return {Operand::Form::kFolded, attr, type, tensor_slot, list_slot, true};
}

// One attribute. With no PIR name it is always `number`, or an empty list. With no legacy name it
// is dropped, provided that it equals `number` if there is one. With both, `number` is the value
// for files that lack it.
struct Attr {
  std::string_view pir;
  std::string_view legacy;
  proto::AttrType type = proto::INT;
  std::optional<double> number = {};
};

constexpr Attr Same(std::string_view name, proto::AttrType type,
                    std::optional<double> fallback = {}) {
  return {name, name, type, fallback};
}
constexpr Attr Renamed(std::string_view pir, std::string_view legacy, proto::AttrType type) {
  return {pir, legacy, type};
}
constexpr Attr Added(std::string_view legacy, proto::AttrType type, double number = 0) {
  return {{}, legacy, type, number};
}
constexpr Attr Ignored(std::string_view pir) { return {pir, {}}; }
constexpr Attr MustBe(std::string_view pir, double number) {
  return {pir, {}, proto::FLOAT64, number};
}

struct OpSpec {
  std::string_view pir;  // Without "pd_op."; empty for an op that only legacy files have.
  std::string_view legacy;
  std::vector<Operand> operands = {In("X")};
  // Legacy slots, in PIR order. Those that PIR lacks, such as XShape, come last.
  std::vector<std::string_view> results = {"Out"};
  std::vector<Attr> attrs = {};
  // Works out the results' shapes, and the cost. See shapes.h.
  void (*shape)(Shapes&) = nullptr;
  // Whatever lowering needs beyond the lists above. See lowering.h.
  void (*lower)(Lowering&) = nullptr;
};

const std::vector<OpSpec>& AllOps();

// By a legacy name, or by a full PIR name, in-place or not. Null if unknown.
const OpSpec* FindOp(std::string_view type);

// The families, one to a file.
std::vector<OpSpec> ConstantOps();
std::vector<OpSpec> DetectionOps();
std::vector<OpSpec> ElementwiseOps();
std::vector<OpSpec> ImageOps();
std::vector<OpSpec> IndexingOps();
std::vector<OpSpec> LayerOps();
std::vector<OpSpec> LayoutOps();
std::vector<OpSpec> ReductionOps();
std::vector<OpSpec> SequenceOps();

}  // namespace pdesc::ops
