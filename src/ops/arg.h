#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pdesc/desc/var_desc.h"
#include "tensor/fact.h"

namespace pdesc {
struct Array;
}

namespace pdesc::ops {

class Term;

// A tensor that an op reads or writes.
struct Operand {
  const VarDesc* var = nullptr;  // Null for an element of a PIR vector that has no name of its own.
  const proto::VarType* declared = nullptr;
  Fact fact = {};
  // Its elements, once a pass that reads the weights has found it to be a constant.
  mutable std::shared_ptr<const Array> array = {};
};

using Operands = std::vector<const Operand*>;

// What an op is given under one name: numbers, a word or tensors.
struct Arg {
  Arg() = default;
  Arg(const Operand* tensor) : tensors{tensor} {}
  Arg(Operands list) : tensors(std::move(list)), in_pieces(true) {}
  Arg(const Term& term);
  Arg(const std::vector<Term>& terms);
  Arg(Numbers list) : numbers(std::move(list)), is_constant(true) {}
  Arg(const Ints& list) : Arg(Numbers(list.begin(), list.end())) {}
  template <typename T>
    requires std::is_arithmetic_v<T>
  Arg(T number) : Arg(Numbers{Number(number)}) {}
  Arg(DataType type) : Arg(static_cast<int>(type)) {}
  Arg(std::string word) : words{std::move(word)}, is_constant(true) {}
  Arg(const char* word) : Arg(std::string(word)) {}

  bool is_given() const { return is_constant || !tensors.empty(); }
  bool is_run_time() const { return !is_constant && !tensors.empty(); }

  Numbers numbers;
  std::vector<std::string> words;
  Operands tensors;
  bool is_constant = false;  // It is `numbers` or `words`.
  bool in_pieces = false;    // It is a list of tensors, and not one tensor that holds a list.
  bool is_spelled = false;   // The tensors are already as a legacy op takes them.
};

using Args = std::vector<std::pair<std::string_view, Arg>>;

}  // namespace pdesc::ops
