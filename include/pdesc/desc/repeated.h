#pragma once

#include <algorithm>
#include <cstddef>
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

// The variable names in a slot, without a copy. Valid until that slot is set or removed.
class Names {
 public:
  using Field = google::protobuf::RepeatedPtrField<std::string>;
  using value_type = std::string;
  using const_iterator = Field::const_iterator;

  Names();
  explicit Names(const Field& field) : field_(&field) {}

  const_iterator begin() const { return field_->begin(); }
  const_iterator end() const { return field_->end(); }
  size_t size() const { return static_cast<size_t>(field_->size()); }
  bool empty() const { return field_->empty(); }
  const std::string& operator[](size_t index) const { return field_->Get(static_cast<int>(index)); }
  const std::string& front() const { return (*this)[0]; }

  // Implicit, because Paddle's getters give a vector.
  operator std::vector<std::string>() const { return RepeatedToVector(*field_); }

  friend bool operator==(Names a, Names b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }
  friend bool operator==(Names a, const std::vector<std::string>& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  const Field* field_;
};

}  // namespace pdesc
