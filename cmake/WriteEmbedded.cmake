# Runs at build time, for EmbedData.cmake. The files are arrays, since MSVC limits a string to 16 KB.

set(arrays "")
set(entries "")
set(count 0)
foreach(name path IN ZIP_LISTS names paths)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(................................)" "\\1\n" bytes "${bytes}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
  string(APPEND arrays "static const unsigned char k${count}[] = {\n${bytes}0};\n")
  string(APPEND entries
         "{\"${name}\", {reinterpret_cast<const char*>(k${count}), sizeof(k${count}) - 1}},\n")
  math(EXPR count "${count} + 1")
endforeach()
file(WRITE ${output} "#include <array>
#include \"analysis/embedded_data.h\"
${arrays}
absl::Span<const std::pair<std::string_view, std::string_view>> pdesc::${function}() {
  static const std::array<std::pair<std::string_view, std::string_view>, ${count}> kFiles = {{${entries}}};
  return kFiles;
}
")
