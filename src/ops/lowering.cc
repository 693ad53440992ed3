#include "ops/lowering.h"

namespace pdesc::ops {

// Older runtimes want integers as int32 tensors of rank 1.
void Lowering::Route(const Operand& operand, std::vector<std::string> pieces, bool in_pieces) {
  if (operand.tensor_slot.empty() && operand.list_slot.empty())
    throw NoRule{Cat("its ", operand.name, " is not a constant")};
  const bool is_list = IsListType(operand.type);
  const auto as_vector = [&](const std::string& name) {
    const std::string cast =
        operand.type == proto::FLOAT ? name : emit.Cast(name, proto::VarType::INT32);
    return emit.TypeOf(cast).dims.empty() && operand.type != proto::FLOAT ? emit.Reshape(cast, {1})
                                                                          : cast;
  };
  for (std::string& piece : pieces) piece = as_vector(piece);
  const int64_t count = in_pieces                             ? static_cast<int64_t>(pieces.size())
                        : emit.TypeOf(pieces[0]).dims.empty() ? 1
                                                              : emit.TypeOf(pieces[0]).dims[0];

  if (!in_pieces && operand.tensor_slot.empty()) {
    if (count < 0 || count > 64)
      throw NoRule{Cat("the length of its ", operand.name, " is unknown")};
    const std::string whole = pieces[0];
    pieces.clear();
    for (int i = 0; i < count; ++i)
      pieces.push_back(count == 1 ? whole : emit.Slice(whole, 0, i, i + 1));
  }
  const bool as_list = !operand.list_slot.empty() && (in_pieces || operand.tensor_slot.empty());
  if (!as_list && pieces.size() != 1)
    pieces = {
        emit.Apply("concat", {{"X", pieces}}, {proto::VarType::INT32, {count}}, {{"axis", 0}})};
  draft.SetInput(as_list ? operand.list_slot : operand.tensor_slot, pieces);
  // The slot wins, but some runtimes read the attribute all the same.
  draft.SetAttr(operand.name, *AttributeOf(Numbers(is_list ? 0 : 1, 1), operand.type));
}

void Lowering::CountFromFront(std::string_view slot, std::initializer_list<const char*> attrs) {
  const auto rank = static_cast<double>(emit.TypeOf(Input(slot)).dims.size());
  for (const char* name : attrs) {
    Numbers axes = NumbersAttr(draft, name);
    for (double& axis : axes) axis += axis < 0 ? rank : 0;
    if (axes.empty()) continue;
    draft.SetAttr(name, AttributeOf(axes, draft.GetAttrType(name)).value_or(Attribute()));
  }
}

}  // namespace pdesc::ops
