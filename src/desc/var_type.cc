#include "desc/var_type.h"

#include <algorithm>

#include "pdesc/desc/data_type.h"
#include "pdesc/desc/shape.h"
#include "support/strings.h"

namespace pdesc {
namespace {

using proto::VarType;

template <typename Field, typename Same = std::equal_to<>>
bool SameList(const Field& a, const Field& b, Same same = {}) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), same);
}

bool SameTensor(const VarType::TensorDesc& a, const VarType::TensorDesc& b) {
  return a.data_type() == b.data_type() && SameList(a.dims(), b.dims());
}

template <typename WithLoD>
bool SameLoDTensor(const WithLoD& a, const WithLoD& b) {
  return SameTensor(a.tensor(), b.tensor()) && a.lod_level() == b.lod_level();
}

std::string TensorToString(const VarType::TensorDesc& tensor) {
  return Cat(tensor.has_data_type() ? DataTypeName(tensor.data_type()) : "untyped", " ",
             Shape(tensor.dims()).ToString());
}

}  // namespace

const VarType::TensorDesc* TensorOf(const VarType& type) {
  switch (type.type()) {
    case VarType::LOD_TENSOR:
      return &type.lod_tensor().tensor();
    case VarType::LOD_TENSOR_ARRAY:
      return &type.tensor_array().tensor();
    case VarType::SELECTED_ROWS:
      return &type.selected_rows();
    case VarType::STRING:
      return &type.string();
    case VarType::STRINGS:
      return &type.strings();
    case VarType::VOCAB:
      return &type.vocab();
    case VarType::SPARSE_COO:
      return &type.sparse_coo();
    case VarType::SPARSE_CSR:
      return &type.sparse_csr();
    default:
      return nullptr;
  }
}

VarType::TensorDesc* MutableTensorOf(VarType& type) {
  switch (type.type()) {
    case VarType::LOD_TENSOR:
      return type.mutable_lod_tensor()->mutable_tensor();
    case VarType::LOD_TENSOR_ARRAY:
      return type.mutable_tensor_array()->mutable_tensor();
    case VarType::SELECTED_ROWS:
      return type.mutable_selected_rows();
    case VarType::STRING:
      return type.mutable_string();
    case VarType::STRINGS:
      return type.mutable_strings();
    case VarType::VOCAB:
      return type.mutable_vocab();
    case VarType::SPARSE_COO:
      return type.mutable_sparse_coo();
    case VarType::SPARSE_CSR:
      return type.mutable_sparse_csr();
    default:
      return nullptr;
  }
}

std::string TypeToString(const VarType& type) {
  const VarType::TensorDesc* tensor = TensorOf(type);
  if (type.type() == VarType::LOD_TENSOR) {
    const int level = type.lod_tensor().lod_level();
    return TensorToString(*tensor) + (level == 0 ? "" : Cat(" lod_level ", level));
  }
  if (type.type() == VarType::RAW && type.has_pir_json()) return Printable(type.pir_json());
  std::string out = VarType::Type_Name(type.type());
  for (const VarType& element : type.pir_elements()) out += " " + TypeToString(element);
  if (tensor) out += " " + TensorToString(*tensor);
  if (type.type() == VarType::READER) {
    for (const auto& entry : type.reader().lod_tensor())
      out += " " + TensorToString(entry.tensor());
  }
  return out;
}

bool SameType(const VarType& a, const VarType& b) {
  if (a.type() != b.type() || a.pir_json() != b.pir_json() ||
      !SameList(a.pir_elements(), b.pir_elements(), SameType))
    return false;
  switch (a.type()) {
    case VarType::LOD_TENSOR:
      return SameLoDTensor(a.lod_tensor(), b.lod_tensor());
    case VarType::LOD_TENSOR_ARRAY:
      return SameLoDTensor(a.tensor_array(), b.tensor_array());
    case VarType::READER:
      return SameList(a.reader().lod_tensor(), b.reader().lod_tensor(),
                      SameLoDTensor<VarType::LoDTensorDesc>);
    case VarType::TUPLE:
      return SameList(a.tuple().element_type(), b.tuple().element_type());
    case VarType::CHANNEL:
      return a.channel().data_type() == b.channel().data_type() &&
             a.channel().capacity() == b.channel().capacity();
    default:
      if (const VarType::TensorDesc* tensor = TensorOf(a)) return SameTensor(*tensor, *TensorOf(b));
      // A kind from the future keeps its payload in fields that we cannot read.
      return a.unknown_fields().empty() == b.unknown_fields().empty() &&
             (a.unknown_fields().empty() ||
              a.SerializePartialAsString() == b.SerializePartialAsString());
  }
}

}  // namespace pdesc
