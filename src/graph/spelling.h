#pragma once

#include "graph/graph.h"
#include "ops/emit.h"

// Between an op as a file spells it, and a Call.

namespace pdesc {

// A way in which an op departs from its entry.
struct Departure {
  enum Kind {
    kMissingOperand,
    kAttributeType,
    kUnknownWord,
    kNotCovered,  // It may be sound, but the Call does not say all that it does.
    kFused,       // Nor even the shape of its result.
  };

  Kind kind;
  std::string why;  // "its strides must be ...".
};

using Departures = std::vector<Departure>;

// Whether it is a convolution that oneDNN has fused, under the name of a plain one.
inline bool HidesAFusion(const Node& node) {
  return node.def && node.def->name == "fused_conv2d" && node.op->Type() != node.def->name;
}

// The node must have an entry. What does not fit that is left out of the Call.
ops::Call CallOf(const Node& node, Departures* departures = nullptr);

// Of such a Call, after the first. A definition then has less to work out.
void ForgetUnreadResults(ops::Call& call);
// The param that an attribute of the node stands for, or null.
const ops::Param* ParamFor(const Node& node, std::string_view attribute);

// The rest are for the files of `graph`.

class Editor;

// Null if it has none.
const ops::OpDef* EntryOfLegacy(const OpDesc& op);
void ReadLegacy(const Node& node, ops::Call& call, Departures& departures);
void ReadPir(const Node& node, ops::Call& call, Departures& departures);
void ReadAttribute(const proto::OpDesc::Attr& attr, const ops::Param& param, ops::Arg& arg,
                   Departures& departures);
void CheckFixed(const proto::OpDesc::Attr& attr, const ops::Param& param, const ops::Arg& arg,
                Departures& departures);
std::string_view PirNameOf(const ops::Spelling& spelling, const ops::Param& param);

// Whether the dialect has an op for this form.
bool FitsLegacy(const ops::Call& call);
bool FitsPir(const ops::Call& call);
// Each appends the op, after any that make its operands. They throw Decline.
void WriteLegacy(const ops::Call& call, Editor& editor);
void WritePir(const ops::Call& call, Editor& editor);
// Gives `op` the attributes of the call's source that no param stands for.
void CopyOtherAttributes(const ops::Call& call, OpDesc& op);

void SetPositional(OpDesc& op, const ops::Operands& operands, const ops::Operands& results = {});
void SetPirDataType(OpDesc& op, std::string_view name, DataType type);
ProgramDesc EmptyPir(int64_t version);
OpDesc PirInput(const std::string& name, const VarDesc& var);
OpDesc PirParameter(const std::string& name);

}  // namespace pdesc
