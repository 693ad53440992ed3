#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "pdesc/desc/shape.h"
#include "pdesc/desc/var_desc.h"

namespace pdesc {

// A tensor of a program that is being built. It is valid for as long as its Builder is.
class Variable {
 public:
  explicit Variable(const VarDesc& desc) : desc_(&desc) {}

  const VarDesc& desc() const { return *desc_; }
  const std::string& name() const { return desc_->Name(); }
  DataType type() const { return desc_->GetDataType(); }
  Shape shape() const { return Shape(desc_->Dims()); }

  friend bool operator==(Variable, Variable) = default;

 private:
  const VarDesc* desc_;
};

using Variables = std::vector<Variable>;

// What an op is given under a name: a number, a data type, a word, a variable, or a list of them.
// The op decides how it is stored, so `2` serves for a float and `{batch, -1}` for a shape.
struct Argument {
  struct Item {
    template <typename T>
      requires std::is_arithmetic_v<T> || std::is_enum_v<T>
    Item(T number) : value(static_cast<double>(number)) {
      if constexpr (std::is_integral_v<T>) {
        if (std::is_signed_v<T> || static_cast<uint64_t>(number) <= INT64_MAX)
          integer = static_cast<int64_t>(number);
      }
    }
    Item(const char* word) : value(word) {}
    Item(std::string word) : value(std::move(word)) {}
    Item(Variable variable) : value(variable) {}

    std::variant<double, std::string, Variable> value;
    // The same number, if it was given as an integer: a double holds only 53 bits of one.
    std::optional<int64_t> integer = {};
  };

  Argument() = default;
  template <typename T>
    requires std::is_convertible_v<T, Item>
  Argument(T one) : items{Item(std::move(one))}, is_list(false) {}
  Argument(std::initializer_list<Item> list) : items(list) {}
  template <typename T>
  Argument(const std::vector<T>& list) : items(list.begin(), list.end()) {}

  std::vector<Item> items;
  bool is_list = true;
};

using Arguments = std::map<std::string, Argument, std::less<>>;

}  // namespace pdesc
