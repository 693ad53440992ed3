#pragma once

#include <compare>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

namespace pdesc {

class ProgramDesc;

// A release of Paddle. In a file, 2.4.1 is the number 2004001.
class Version {
 public:
  constexpr Version() = default;
  constexpr explicit Version(int64_t number) : number_(number) {}

  // Takes "2.4.1", "2.4", "2" and "2004001". Parts that are left out are 0.
  static absl::StatusOr<Version> Parse(std::string_view text);

  constexpr int64_t number() const { return number_; }
  // 0 is what a development build of any age writes, so it is not older than anything in truth.
  constexpr bool IsDevelopment() const { return number_ == 0; }
  std::string ToString() const;

  friend constexpr auto operator<=>(Version, Version) = default;
  friend std::ostream& operator<<(std::ostream& out, Version version);

 private:
  int64_t number_ = 0;
};

// Whether a Paddle from `min` to `max`, both included, wrote the program. A maximum of 2.4
// is 2.4.0. It passes for a development build and for PIR, where the file cannot show the release.
absl::Status RequireVersion(const ProgramDesc& program, Version min,
                            std::optional<Version> max = {});

}  // namespace pdesc
