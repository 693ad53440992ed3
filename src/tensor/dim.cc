#include "tensor/dim.h"

#include <algorithm>
#include <atomic>

#include <absl/container/inlined_vector.h>
#include <absl/hash/hash.h>

#include "support/arithmetic.h"

namespace pdesc {
namespace {

// These keep each step of arithmetic at a constant cost.
constexpr size_t kMostTerms = 8;
constexpr size_t kMostSymbols = 8;

uint64_t NewSymbol() {
  static std::atomic<uint64_t> count = 0;
  return ++count << 1;
}

// The divisor is positive.
int64_t RoundedDown(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

}  // namespace

struct Dim::Term {
  absl::InlinedVector<uint64_t, 2> symbols;  // Sorted. An even one is never negative.
  int64_t factor;
  friend bool operator==(const Term&, const Term&) = default;
};

struct Dim::Terms : absl::InlinedVector<Term, 2> {
  using InlinedVector::InlinedVector;
};

Dim Dim::Size() { return Symbol(NewSymbol(), true); }
Dim Dim::Integer() { return Symbol(NewSymbol(), false); }
Dim Dim::SizeOf(const void* owner, size_t axis) { return Symbol(absl::HashOf(owner, axis), true); }

Dim Dim::Symbol(uint64_t id, bool is_size) {
  Dim dim;
  dim.terms_ = std::make_shared<Terms>(1, Term{{is_size ? id & ~uint64_t{1} : id | 1}, 1});
  return dim;
}

Dim Dim::Opaque(char operation, const Dim& a, const Dim& b, bool is_size) {
  std::pair operands(a.Hash(), b.Hash());
  if (operation != '/' && operands.first > operands.second)
    std::swap(operands.first, operands.second);
  return Symbol(absl::HashOf(operation, operands), is_size);
}

uint64_t Dim::Hash() const {
  uint64_t hash = 0;
  for (const Term& term : AllTerms()) hash = absl::HashOf(hash, term.factor, term.symbols);
  return hash;
}

Dim::Terms Dim::AllTerms() const {
  Terms terms = terms_ ? *terms_ : Terms();
  if (constant_ != 0) terms.push_back({{}, constant_});
  return terms;
}

// Nothing if it would be too large.
std::optional<Dim> Dim::Sum(Terms terms) {
  std::sort(terms.begin(), terms.end(),
            [](const Term& a, const Term& b) { return a.symbols < b.symbols; });
  Terms merged;
  for (Term& term : terms) {
    if (term.symbols.size() > kMostSymbols) return std::nullopt;
    if (merged.empty() || merged.back().symbols != term.symbols) {
      merged.push_back(std::move(term));
      continue;
    }
    const std::optional<int64_t> factor = CheckedSum(merged.back().factor, term.factor);
    if (!factor) return std::nullopt;
    merged.back().factor = *factor;
  }
  Dim sum(!merged.empty() && merged[0].symbols.empty() ? merged[0].factor : 0);
  const auto is_no_term = [](const Term& term) { return term.factor == 0 || term.symbols.empty(); };
  merged.erase(std::remove_if(merged.begin(), merged.end(), is_no_term), merged.end());
  if (merged.size() > kMostTerms) return std::nullopt;
  if (!merged.empty()) sum.terms_ = std::make_shared<Terms>(std::move(merged));
  return sum;
}

bool Dim::IsFromSizes() const {
  return !terms_ || std::all_of(terms_->begin(), terms_->end(), [](const Term& term) {
    return std::none_of(term.symbols.begin(), term.symbols.end(),
                        [](uint64_t symbol) { return (symbol & 1) != 0; });
  });
}

bool Dim::IsAtLeast(const Dim& other) const {
  if (!terms_ && !other.terms_) return constant_ >= other.constant_;
  const Dim gap = other == 0 ? *this : *this - other;
  const auto adds = [](const Term& term) { return term.factor > 0; };
  return gap.constant_ >= 0 && gap.IsFromSizes() &&
         (!gap.terms_ || std::all_of(gap.terms_->begin(), gap.terms_->end(), adds));
}

bool operator==(const Dim& a, const Dim& b) {
  return a.constant_ == b.constant_ &&
         (a.terms_ == b.terms_ || (a.terms_ && b.terms_ && *a.terms_ == *b.terms_));
}

Dim operator+(const Dim& a, const Dim& b) {
  const std::optional<int64_t> constant = CheckedSum(a.constant_, b.constant_);
  if (constant && (!a.terms_ || !b.terms_)) {
    Dim sum = a.terms_ ? a : b;
    sum.constant_ = *constant;
    return sum;
  }
  Dim::Terms terms = a.AllTerms();
  for (Dim::Term& term : b.AllTerms()) terms.push_back(std::move(term));
  if (std::optional<Dim> sum = Dim::Sum(std::move(terms))) return *std::move(sum);
  return Dim::Opaque('+', a, b, a.IsAtLeast(0) && b.IsAtLeast(0));
}

Dim operator*(const Dim& a, const Dim& b) {
  const std::optional<int64_t> constant = CheckedProduct(a.constant_, b.constant_);
  if (constant && !a.terms_ && !b.terms_) return *constant;
  if (a == 1 || b == 1) return a == 1 ? b : a;
  const auto opaque = [&] { return Dim::Opaque('*', a, b, a.IsAtLeast(0) && b.IsAtLeast(0)); };
  Dim::Terms terms;
  for (const Dim::Term& x : a.AllTerms()) {
    for (const Dim::Term& y : b.AllTerms()) {
      const std::optional<int64_t> factor = CheckedProduct(x.factor, y.factor);
      if (!factor) return opaque();
      terms.push_back({{}, *factor});
      std::merge(x.symbols.begin(), x.symbols.end(), y.symbols.begin(), y.symbols.end(),
                 std::back_inserter(terms.back().symbols));
    }
  }
  if (std::optional<Dim> product = Dim::Sum(std::move(terms))) return *std::move(product);
  return opaque();
}

// The terms that the divisor goes into come out, and the rest is one symbol.
Dim FloorDiv(const Dim& a, const Dim& b) {
  if (!a.terms_ && !b.terms_ && b.constant_ > 0) return RoundedDown(a.constant_, b.constant_);
  if (b == 1) return a;
  if (a == b && b != 0) return 1;
  const auto opaque = [&](const Dim& rest) {
    return Dim::Opaque('/', rest, b, rest.IsAtLeast(0) && b.IsAtLeast(0));
  };
  const Dim::Terms divisors = b.AllTerms();
  if (divisors.size() != 1 || divisors[0].factor <= 0) return opaque(a);
  const auto& [symbols, factor] = divisors[0];
  Dim::Terms whole;
  Dim::Terms rest;
  for (Dim::Term& term : a.AllTerms()) {
    if (term.symbols.empty() && symbols.empty()) {
      whole.push_back({{}, RoundedDown(term.factor, factor)});
      rest.push_back({{}, term.factor % factor + (term.factor % factor < 0 ? factor : 0)});
    } else if (term.factor % factor == 0 && std::includes(term.symbols.begin(), term.symbols.end(),
                                                          symbols.begin(), symbols.end())) {
      whole.push_back({{}, term.factor / factor});
      std::set_difference(term.symbols.begin(), term.symbols.end(), symbols.begin(), symbols.end(),
                          std::back_inserter(whole.back().symbols));
    } else {
      rest.push_back(std::move(term));
    }
  }
  const std::optional<Dim> quotient = Dim::Sum(std::move(whole));
  const std::optional<Dim> left = Dim::Sum(std::move(rest));
  if (!quotient || !left) return opaque(a);
  return *left == 0 || (!left->terms_ && !b.terms_) ? *quotient : *quotient + opaque(*left);
}

Dim Min(const Dim& a, const Dim& b) {
  if (a.IsAtLeast(b) || b.IsAtLeast(a)) return a.IsAtLeast(b) ? b : a;
  return Dim::Opaque('<', a, b, a.IsAtLeast(0) && b.IsAtLeast(0));
}

Dim Max(const Dim& a, const Dim& b) {
  if (a.IsAtLeast(b) || b.IsAtLeast(a)) return a.IsAtLeast(b) ? a : b;
  return Dim::Opaque('>', a, b, a.IsAtLeast(0) || b.IsAtLeast(0));
}

}  // namespace pdesc
