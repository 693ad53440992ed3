#include "tensor/dim.h"

#include <array>
#include <cmath>
#include <random>

#include <gtest/gtest.h>

#include "tensor/number.h"

namespace pdesc {
namespace {

TEST(Dim, CancelsWhatItCan) {
  const Dim n = Dim::Size();
  EXPECT_EQ(FloorDiv(n * 4 * 6, n), Dim(24));
  EXPECT_EQ(FloorDiv(n * 4 + 7, 2), n * 2 + 3);
  EXPECT_EQ((n + 1) * (n - 1), n * n - 1);
  EXPECT_EQ(Min(n, n + 1), n);
  EXPECT_EQ(FloorDiv(n, 3), FloorDiv(n, 3));
  EXPECT_NE(FloorDiv(n, 3) * 3, n);
  EXPECT_NE(n, Dim::Size());
  EXPECT_EQ(FloorDiv(Dim(-7), 2), Dim(-4));
  EXPECT_EQ((Dim(INT64_MAX) + 1).fixed(), std::nullopt);
}

TEST(Number, IntegersStayExact) {
  constexpr int64_t kOdd = (int64_t{1} << 53) + 1;
  EXPECT_EQ(Number(kOdd).As(proto::VarType::INT64).exact(), kOdd);
  EXPECT_EQ(AttributeOf({kOdd}, proto::LONG), Attribute(kOdd));
  EXPECT_EQ(AttributeOf({kOdd}, proto::INT), std::nullopt);
}

// An expression, with its value at each of some choices of the symbols.
struct Sampled {
  Dim dim;
  std::array<int64_t, 8> values;
};

std::optional<Sampled> Combined(unsigned operation, const Sampled& a, const Sampled& b) {
  if (operation == 3 && std::ranges::count(b.values, 0) > 0) return std::nullopt;
  const std::array dims = {a.dim + b.dim,          a.dim - b.dim,     a.dim * b.dim,
                           FloorDiv(a.dim, b.dim), Min(a.dim, b.dim), Max(a.dim, b.dim)};
  Sampled result{dims[operation], {}};
  for (size_t i = 0; i < result.values.size(); ++i) {
    const auto x = static_cast<double>(a.values[i]);
    const auto y = static_cast<double>(b.values[i]);
    const std::array plain = {x + y,          x - y,         x * y, y == 0 ? 0 : std::floor(x / y),
                              std::min(x, y), std::max(x, y)};
    result.values[i] = static_cast<int64_t>(plain[operation]);
    if (std::abs(result.values[i]) > 1'000'000) return std::nullopt;
  }
  return result;
}

TEST(Dim, WhatItClaimsHoldsForEverySize) {
  std::mt19937 random(2018);
  int equal = 0;
  for (int round = 0; round < 200; ++round) {
    std::vector<Sampled> made = {{Dim::Size(), {1, 2, 3, 5, 8, 13, 1, 7}},
                                 {Dim::Size(), {0, 4, 1, 9, 2, 6, 3, 7}},
                                 {Dim::Integer(), {-3, 2, -1, 5, 1, -8, 4, 7}}};
    for (const int64_t constant : {-2, 1, 2, 3})
      made.emplace_back(Sampled{constant, {}}).values.fill(constant);
    for (int step = 0; step < 30; ++step) {
      const auto operation = static_cast<unsigned>(random() % 6);
      const Sampled left = made[random() % made.size()];
      const std::optional<Sampled> next = Combined(operation, left, made[random() % made.size()]);
      if (!next) continue;
      for (const Sampled& other : made) {
        if (next->dim == other.dim) {
          ASSERT_EQ(next->values, other.values);
          ++equal;
        }
        if (next->dim.IsAtLeast(other.dim)) {
          ASSERT_TRUE(std::ranges::equal(next->values, other.values, std::greater_equal()));
        }
      }
      made.push_back(*next);
    }
  }
  EXPECT_GT(equal, 1000);
}

}  // namespace
}  // namespace pdesc
