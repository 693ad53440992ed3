#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include <google/protobuf/repeated_field.h>

namespace pdesc {

template <typename T>
std::vector<T> RepeatedToVector(const google::protobuf::RepeatedField<T>& field) {
  return std::vector<T>(field.begin(), field.end());
}

template <typename T>
std::vector<T> RepeatedToVector(const google::protobuf::RepeatedPtrField<T>& field) {
  return std::vector<T>(field.begin(), field.end());
}

// Replaces the contents of `field`.
template <typename T, typename Repeated>
void VectorToRepeated(const std::vector<T>& values, Repeated* field) {
  field->Clear();
  field->Reserve(static_cast<int>(values.size()));
  for (const auto& value : values) *field->Add() = value;
}

// A view of the variable names in a slot, for as long as that slot is not set or removed. What
// OpDesc::Input gives converts to it; `auto` makes a copy, which is safe for good.
class Names {
 public:
  using Field = google::protobuf::RepeatedPtrField<std::string>;
  using value_type = std::string;
  using const_iterator = std::vector<std::string>::const_iterator;

  Names();
  Names(const std::vector<std::string>& names) : names_(std::shared_ptr<void>(), &names) {}
  Names(std::vector<std::string>&& names);
  explicit Names(const Field& field) : Names(RepeatedToVector(field)) {}

  const_iterator begin() const { return names_->begin(); }
  const_iterator end() const { return names_->end(); }
  size_t size() const { return names_->size(); }
  bool empty() const { return names_->empty(); }
  const std::string& operator[](size_t index) const { return (*names_)[index]; }
  const std::string& at(size_t index) const { return names_->at(index); }
  const std::string& front() const { return names_->front(); }
  const std::string& back() const { return names_->back(); }
  operator std::vector<std::string>() const { return *names_; }

  friend bool operator==(const Names& a, const Names& b) { return *a.names_ == *b.names_; }
  friend bool operator==(const Names& a, const std::vector<std::string>& b) {
    return *a.names_ == b;
  }

 private:
  std::shared_ptr<const std::vector<std::string>> names_;  // Owns only what was a temporary.
};

}  // namespace pdesc
