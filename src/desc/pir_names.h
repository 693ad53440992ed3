#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "desc/slots.h"

// The structural ops of a lifted PIR program.

namespace pdesc {

inline constexpr std::string_view kPirParameter = "builtin.parameter";
inline constexpr std::string_view kPirCombine = "builtin.combine";
inline constexpr std::string_view kPirSplit = "builtin.split";
inline constexpr std::string_view kPirSlice = "builtin.slice";
inline constexpr std::string_view kPirData = "pd_op.data";
inline constexpr std::string_view kPirFeed = "pd_op.feed";
inline constexpr std::string_view kPirFetch = "pd_op.fetch";
inline constexpr std::string_view kPirIf = "pd_op.if";
inline constexpr std::string_view kPirWhile = "pd_op.while";
inline constexpr std::string_view kPirYield = "cf.yield";

// Only inputs, outputs and parameters have names in a file, each in an attribute. This gives that
// attribute, or nothing. The op's result is called the same, unless another value already is.
inline std::string_view PirNameAttr(std::string_view op_type) {
  if (op_type == kPirParameter) return "parameter_name";
  return op_type == kPirData || op_type == kPirFeed || op_type == kPirFetch ? "name" : "";
}

inline const std::string& PirNameOf(const OpDesc& op) {
  const proto::OpDesc::Attr* name = op.FindAttr(PirNameAttr(op.Type()));
  return (name ? *name : proto::OpDesc::Attr::default_instance()).s();
}

// Says where an op came from or runs, not what it computes. For both kinds of program.
inline bool IsBookkeeping(const proto::OpDesc::Attr& attr) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"op_callstack", "op_namescope", "op_device", "op_role",
                                       "op_role_var", "struct_name", "comp_op_name", "place"});
  return attr.pir().list() == proto::PirSpelling::OA || std::ranges::count(kNames, attr.name()) > 0;
}

}  // namespace pdesc
