#pragma once

#include <cstddef>
#include <iterator>
#include <type_traits>

#include <absl/types/span.h>

namespace pdesc {

// A list of pointers seen as a list of objects, for range-for. Adding to the list or removing from
// it invalidates the range, but not the objects.
template <typename T>
class PointerRange {
 public:
  using value_type = std::remove_const_t<T>;

  class iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = std::remove_const_t<T>;
    using difference_type = std::ptrdiff_t;
    using pointer = T*;
    using reference = T&;

    iterator() = default;
    explicit iterator(T* const* at) : at_(at) {}
    T& operator*() const { return **at_; }
    T* operator->() const { return *at_; }
    iterator& operator++() { return ++at_, *this; }
    iterator operator++(int) { return iterator(at_++); }
    friend bool operator==(iterator, iterator) = default;

   private:
    T* const* at_ = nullptr;
  };
  using const_iterator = iterator;

  explicit PointerRange(absl::Span<value_type* const> pointers) : pointers_(pointers) {}

  iterator begin() const { return iterator(pointers_.data()); }
  iterator end() const { return iterator(pointers_.data() + size()); }
  size_t size() const { return pointers_.size(); }
  bool empty() const { return pointers_.empty(); }
  T& operator[](size_t index) const { return *pointers_[index]; }

 private:
  absl::Span<value_type* const> pointers_;
};

}  // namespace pdesc
