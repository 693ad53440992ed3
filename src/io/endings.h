#pragma once

#include <string>
#include <string_view>

#include "io/file.h"
#include "pdesc/io/program_io.h"

// What the ending of a file's name promises.

namespace pdesc {

// In lower case, with its dot. A suffix that does not start with a letter, as in "PP-LCNet_x1.0",
// is a part of the name and no ending.
std::string EndingOf(const Path& path);

// `ending` in the place of the one that `path` has, if it has one.
Path WithEnding(const Path& path, std::string_view ending);

std::string_view UsualEnding(Format format);

enum class Content { kProgram, kSafetensors, kOnnx };

// Whether the name ends as such a file's usually does.
bool HasEndingOf(Content content, const Path& path);

// Refuses a name that promises another format, and says what writes that.
absl::Status CheckEnding(Content content, const Path& path);

}  // namespace pdesc
