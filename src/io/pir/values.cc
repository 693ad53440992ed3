#include "io/pir/values.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "desc/var_type.h"
#include "support/status.h"

namespace pdesc {
namespace {

using proto::PirSpelling;
using proto::VarType;
using simdjson::dom::element_type;
using Attr = proto::OpDesc::Attr;
using JsonArray = simdjson::dom::array;
using JsonObject = simdjson::dom::object;
using Spelled = std::pair<VarType::Type, std::string_view>;

constexpr std::array<std::string_view, 4> kDialects = {"builtin", "pd_op", "cf", "custom_op"};

constexpr auto kElementTypes = std::to_array<Spelled>({
    {VarType::FP32, "0.t_f32"},
    {VarType::INT64, "0.t_i64"},
    {VarType::INT32, "0.t_i32"},
    {VarType::BOOL, "0.t_bool"},
    {VarType::UINT8, "0.t_ui8"},
    {VarType::INT8, "0.t_i8"},
    {VarType::INT16, "0.t_i16"},
    {VarType::FP16, "0.t_f16"},
    {VarType::BF16, "0.t_bf16"},
    {VarType::FP64, "0.t_f64"},
    {VarType::COMPLEX64, "0.t_c64"},
    {VarType::COMPLEX128, "0.t_c128"},
});

constexpr auto kTensorKinds = std::to_array<Spelled>({
    {VarType::LOD_TENSOR, "0.t_dtensor"},
    {VarType::SELECTED_ROWS, "1.t_selected_rows"},
    {VarType::LOD_TENSOR_ARRAY, "1.t_dense_tensor_array"},
});

const Spelled* ByName(absl::Span<const Spelled> table, std::string_view name) {
  const auto* found = std::find_if(table.begin(), table.end(),
                                   [&](const Spelled& entry) { return entry.second == name; });
  return found == table.end() ? nullptr : found;
}

const Spelled* ByType(absl::Span<const Spelled> table, VarType::Type type) {
  const auto* found = std::find_if(table.begin(), table.end(),
                                   [&](const Spelled& entry) { return entry.first == type; });
  return found == table.end() ? nullptr : found;
}

std::string_view UsualTail(VarType::Type kind) {
  return kind == VarType::LOD_TENSOR_ARRAY ? R"("NCHW")" : R"("NCHW",[],0)";
}

// With sorted keys, as Paddle writes. The parser has bounded the depth.
void Dump(Json value, JsonWriter& json) {
  switch (value.type()) {
    case element_type::ARRAY:
      json.Open('[');
      for (const Json item : JsonArray(value)) Dump(item, json);
      json.Close(']');
      break;
    case element_type::OBJECT: {
      std::vector<std::pair<std::string_view, Json>> members;
      for (const auto [key, member] : JsonObject(value)) members.emplace_back(key, member);
      std::stable_sort(members.begin(), members.end(),
                       [](const auto& a, const auto& b) { return a.first < b.first; });
      json.Open('{');
      for (const auto& [key, member] : members) Dump(member, json.Key(key));
      json.Close('}');
      break;
    }
    case element_type::INT64:
      json.Int(value);
      break;
    case element_type::UINT64:
      json.Unsigned(value);
      break;
    case element_type::DOUBLE:
      json.Double(value);
      break;
    case element_type::STRING:
      json.String(value);
      break;
    case element_type::BOOL:
      json.Bool(value);
      break;
    default:
      json.Raw("null");
  }
}

std::string Dumped(Json value) {
  JsonWriter json;
  Dump(value, json);
  return json.text();
}

// {"#": kind, "D": payload}, or "VD" for a float that is not finite.
struct Tagged {
  std::string_view kind;
  std::optional<Json> payload;
  std::string_view special;
  bool plain = true;  // It has no other key.
};

// Most of a file passes through the flattened functions, where GCC would otherwise leave simdjson's
// accessors as calls.
[[gnu::flatten]] std::optional<Tagged> ReadTagged(Json json) {
  JsonObject object;
  if (json.get(object)) return std::nullopt;
  Tagged tagged;
  for (const auto [key, value] : object) {
    if (key == "D") {
      tagged.payload = value;
    } else if ((key != "#" && key != "VD") ||
               value.get(key == "#" ? tagged.kind : tagged.special)) {
      tagged.plain = false;
    }
  }
  if (tagged.kind.empty()) return std::nullopt;
  return tagged;
}

bool LiftIntegers(Json json, google::protobuf::RepeatedField<int64_t>& out) {
  JsonArray items;
  if (json.get(items)) return false;
  out.Reserve(static_cast<int>(items.size()));
  for (const Json item : items) {
    int64_t number = 0;
    if (item.get(number)) return false;
    out.Add(number);
  }
  return true;
}

// Whether what follows `dims` is the usual tail of a dense tensor, without writing it out.
bool HasUsualTail(JsonArray::iterator dims) {
  std::string_view layout;
  JsonArray lod;
  int64_t offset = 0;
  return !(*++dims).get(layout) && layout == "NCHW" && !(*++dims).get(lod) && lod.size() == 0 &&
         !(*++dims).get(offset) && offset == 0;
}

[[gnu::flatten]] bool LiftTensor(VarType::Type kind, JsonArray parts, VarType& out) {
  if (parts.size() < 3) return false;
  auto part = parts.begin();
  const std::optional<Tagged> element = ReadTagged(*part);
  const Spelled* type = element && element->plain && !element->payload
                            ? ByName(kElementTypes, element->kind)
                            : nullptr;
  if (!type) return false;
  out.set_type(kind);
  VarType::TensorDesc& tensor = *MutableTensorOf(out);
  tensor.set_data_type(type->first);
  if (!LiftIntegers(*++part, *tensor.mutable_dims())) return false;
  if (kind == VarType::LOD_TENSOR && parts.size() == 5 && HasUsualTail(part)) return true;
  JsonWriter tail;
  while (++part != parts.end()) Dump(*part, tail);
  if (tail.text() != UsualTail(kind)) out.set_pir_json(tail.text());
  return true;
}

bool LiftKnownType(const Tagged& tagged, VarType& out) {
  JsonArray parts;
  if (!tagged.plain || !tagged.payload || tagged.payload->get(parts)) return false;
  if (const Spelled* kind = ByName(kTensorKinds, tagged.kind))
    return LiftTensor(kind->first, parts, out);
  if (tagged.kind != "0.t_vec") return false;
  out.set_type(VarType::TUPLE);
  for (const Json element : parts) {
    if (!LiftType(element, *out.add_pir_elements())) return false;
  }
  return true;
}

std::optional<double> RealOf(const Tagged& tagged) {
  double value = 0;
  if (tagged.payload)
    return tagged.special.empty() && !tagged.payload->get(value) ? std::optional(value)
                                                                 : std::nullopt;
  if (tagged.special == "NaN" || tagged.special == "NAN") return NAN;
  if (tagged.special == "INF") return INFINITY;
  if (tagged.special == "-INF") return -INFINITY;
  return std::nullopt;
}

// Stores one builtin value, alone or as the next of a list. The result is the type that fits it.
std::optional<proto::AttrType> LiftItem(const Tagged& item, bool in_list, Attr& out) {
  if (!item.plain) return std::nullopt;
  if (item.kind == "0.a_f32" || item.kind == "0.a_f64") {
    const std::optional<double> real = RealOf(item);
    if (!real) return std::nullopt;
    if (item.kind == "0.a_f64")
      return in_list ? (out.add_float64s(*real), proto::FLOAT64S)
                     : (out.set_float64(*real), proto::FLOAT64);
    if (std::isfinite(*real) && std::abs(*real) > std::numeric_limits<float>::max())
      return std::nullopt;
    const auto single = static_cast<float>(*real);
    return in_list ? (out.add_floats(single), proto::FLOATS) : (out.set_f(single), proto::FLOAT);
  }
  if (!item.payload) return std::nullopt;
  if (bool boolean = false; item.kind == "0.a_bool" && !item.payload->get(boolean)) {
    return in_list ? (out.add_bools(boolean), proto::BOOLEANS)
                   : (out.set_b(boolean), proto::BOOLEAN);
  }
  if (std::string_view text; item.kind == "0.a_str" && !item.payload->get(text)) {
    (in_list ? out.add_strings() : out.mutable_s())->assign(text);
    return in_list ? proto::STRINGS : proto::STRING;
  }
  int64_t integer = 0;
  if (item.payload->get(integer)) return std::nullopt;
  if (item.kind == "0.a_i64")
    return in_list ? (out.add_longs(integer), proto::LONGS) : (out.set_l(integer), proto::LONG);
  if (item.kind != "0.a_i32" || !std::in_range<int32_t>(integer)) return std::nullopt;
  const auto narrow = static_cast<int32_t>(integer);
  return in_list ? (out.add_ints(narrow), proto::INTS) : (out.set_i(narrow), proto::INT);
}

[[gnu::flatten]] std::optional<proto::AttrType> LiftKnownAttribute(const Tagged& tagged,
                                                                   Attr& out) {
  if (!tagged.plain) return std::nullopt;
  if (tagged.payload && tagged.kind == "1.a_intarray" &&
      LiftIntegers(*tagged.payload, *out.mutable_longs())) {
    out.mutable_pir()->set_kind(PirSpelling::INT_ARRAY);
    return proto::LONGS;
  }
  if (std::string_view name;
      tagged.payload && tagged.kind == "1.a_dtype" && !tagged.payload->get(name)) {
    out.mutable_s()->assign(name);
    out.mutable_pir()->set_kind(PirSpelling::DATA_TYPE);
    return proto::STRING;
  }
  JsonArray items;
  if (!tagged.payload || tagged.kind != "0.a_array" || tagged.payload->get(items))
    return LiftItem(tagged, false, out);
  std::optional<proto::AttrType> type;
  for (const Json json : items) {
    const std::optional<Tagged> item = ReadTagged(json);
    const std::optional<proto::AttrType> fits = item ? LiftItem(*item, true, out) : std::nullopt;
    if (!fits || (type && type != fits)) return std::nullopt;
    type = fits;
  }
  return type.value_or(proto::INTS);  // An empty array has no element type.
}

struct ItemWriter {
  JsonWriter& json;

  void Real(std::string_view kind, double value) const {
    json.Lead(R"({"#":)").String(kind);
    if (std::isfinite(value)) return void(json.Lead(R"("D":)").Double(value).Close('}'));
    json.Lead(R"("VD":)").String(std::isnan(value) ? "NaN" : value > 0 ? "INF" : "-INF").Close('}');
  }
  void Write(bool value) const { json.Lead(R"({"#":"0.a_bool","D":)").Bool(value).Close('}'); }
  void Write(int32_t value) const { json.Lead(R"({"#":"0.a_i32","D":)").Int(value).Close('}'); }
  void Write(int64_t value) const { json.Lead(R"({"#":"0.a_i64","D":)").Int(value).Close('}'); }
  void Write(float value) const { Real("0.a_f32", value); }
  void Write(double value) const { Real("0.a_f64", value); }
  void Write(const std::string& value) const {
    json.Lead(R"({"#":"0.a_str","D":)").String(value).Close('}');
  }
  template <typename Field>
  void List(const Field& values) const {
    json.Lead(R"({"#":"0.a_array","D":[)");
    for (const auto& value : values) Write(value);
    json.Close(']').Close('}');
  }
};

}  // namespace

bool LiftType(Json json, VarType& out) {
  const std::optional<Tagged> tagged = ReadTagged(json);
  if (!tagged) return false;
  if (LiftKnownType(*tagged, out)) return true;
  out.Clear();
  out.set_type(VarType::RAW);
  out.set_pir_json(Dumped(json));
  return true;
}

absl::Status WriteType(const VarType& type, JsonWriter& json) {
  if (type.type() == VarType::RAW && type.has_pir_json()) {
    json.Raw(type.pir_json());
    return absl::OkStatus();
  }
  if (type.type() == VarType::TUPLE) {
    json.Lead(R"({"#":"0.t_vec","D":[)");
    for (const VarType& element : type.pir_elements()) RETURN_IF_ERROR(WriteType(element, json));
  } else {
    const Spelled* kind = ByType(kTensorKinds, type.type());
    const Spelled* element = kind && TensorOf(type)->has_data_type()
                                 ? ByType(kElementTypes, TensorOf(type)->data_type())
                                 : nullptr;
    if (!element) return Unsupported("PIR has no type for ", TypeToString(type));
    json.Lead(R"({"#":)")
        .String(kind->second)
        .Lead(R"("D":[{"#":)")
        .String(element->second)
        .Close('}');
    json.Ints(TensorOf(type)->dims())
        .Raw(type.has_pir_json() ? std::string_view(type.pir_json()) : UsualTail(type.type()));
  }
  json.Close(']').Close('}');
  return absl::OkStatus();
}

bool LiftAttribute(Json json, Attr& out) {
  const std::optional<Tagged> tagged = ReadTagged(json);
  if (!tagged) return false;
  const std::optional<proto::AttrType> type = LiftKnownAttribute(*tagged, out);
  if (!type) {
    out.Clear();
    out.set_s(Dumped(json));
    out.mutable_pir()->set_kind(PirSpelling::JSON);
  }
  out.set_type(type.value_or(proto::STRING));
  return true;
}

absl::Status WriteAttribute(const Attr& attr, JsonWriter& json) {
  const ItemWriter item{json};
  switch (attr.pir().kind()) {
    case PirSpelling::JSON:
      json.Raw(attr.s());
      return absl::OkStatus();
    case PirSpelling::INT_ARRAY:
      json.Lead(R"({"#":"1.a_intarray","D":)").Ints(attr.longs()).Close('}');
      return absl::OkStatus();
    case PirSpelling::DATA_TYPE:
      json.Lead(R"({"#":"1.a_dtype","D":)").String(attr.s()).Close('}');
      return absl::OkStatus();
    default:
      break;
  }
  switch (attr.type()) {
    case proto::BOOLEAN:
      item.Write(attr.b());
      break;
    case proto::INT:
      item.Write(attr.i());
      break;
    case proto::LONG:
      item.Write(attr.l());
      break;
    case proto::FLOAT:
      item.Write(attr.f());
      break;
    case proto::FLOAT64:
      item.Write(attr.float64());
      break;
    case proto::STRING:
      item.Write(attr.s());
      break;
    case proto::BOOLEANS:
      item.List(attr.bools());
      break;
    case proto::INTS:
      item.List(attr.ints());
      break;
    case proto::LONGS:
      item.List(attr.longs());
      break;
    case proto::FLOATS:
      item.List(attr.floats());
      break;
    case proto::FLOAT64S:
      item.List(attr.float64s());
      break;
    case proto::STRINGS:
      item.List(attr.strings());
      break;
    default:
      return Unsupported("PIR has no form for the ", proto::AttrType_Name(attr.type()),
                         " attribute ", Quote(attr.name()));
  }
  return absl::OkStatus();
}

std::string LiftOpName(std::string_view stored) {
  const bool known = stored.size() > 2 && stored[1] == '.' && stored[0] >= '0' && stored[0] <= '3';
  return known ? Cat(kDialects[stored[0] - '0'], stored.substr(1)) : std::string(stored);
}

std::string StoredOpName(std::string_view lifted) {
  const size_t dot = lifted.find('.');
  const auto* dialect = std::find(kDialects.begin(), kDialects.end(), lifted.substr(0, dot));
  if (dialect == kDialects.end() || dot >= lifted.size() - 1) return std::string(lifted);
  return Cat(dialect - kDialects.begin(), lifted.substr(dot));
}

}  // namespace pdesc
