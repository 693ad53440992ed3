#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include <absl/status/statusor.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "pdesc/desc/program_desc.h"

namespace pdesc {

using proto::VarType;
using testing::ElementsAre;
using testing::HasSubstr;
using Strings = std::vector<std::string>;
using Dims = std::vector<int64_t>;
namespace fs = std::filesystem;

inline std::string Failure(const absl::Status& status) {
  return status.ok() ? "no failure" : std::string(status.message());
}
template <typename T>
std::string Failure(const absl::StatusOr<T>& result) {
  return Failure(result.status());
}

#define ASSERT_OK(expression) ASSERT_EQ(Failure(expression), "no failure")
#define EXPECT_FAILS(expression, words) EXPECT_THAT(Failure(expression), HasSubstr(words))

inline VarDesc* Declare(BlockDesc& block, std::string_view name, const Dims& dims,
                        bool persistable = false) {
  VarDesc* var = block.Var(name);
  var->SetDataType(VarType::FP32);
  var->SetShape(dims);
  if (persistable) var->SetPersistable(true);
  return var;
}

inline std::string ReadFile(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline fs::path Case(const char* name) { return fs::path(PDESC_TESTS) / "cases" / name; }

class TemporaryFolder {
 public:
  TemporaryFolder() : path_(testing::TempDir() + "/pdesc-XXXXXX") {
    EXPECT_NE(mkdtemp(path_.data()), nullptr);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  fs::path operator/(const fs::path& name) const { return path_ / name; }

  Strings Entries(const fs::path& inside = {}) const {
    Strings names;
    for (const auto& entry : fs::directory_iterator(path_ / inside))
      names.push_back(entry.path().filename());
    std::sort(names.begin(), names.end());
    return names;
  }

 private:
  std::string path_;
};

}  // namespace pdesc
