#include "pdesc/analysis/page.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include "analysis/embedded_data.h"
#include "analysis/page/facts.h"
#include "io/endings.h"
#include "io/replace_file.h"
#include "support/json_writer.h"
#include "support/status.h"

namespace pdesc {
namespace {

std::string AsScriptUrl(std::string_view source) {
  return "data:text/javascript;charset=utf-8;base64," + absl::Base64Escape(ForAbseil(source));
}

// A page on a disk cannot import files, so each module is a URL that holds it.
std::string ImportMap(const std::map<std::string_view, std::string_view>& files) {
  JsonWriter json;
  json.Open('{').Key("imports").Open('{');
  for (const auto& [name, content] : files) {
    if (name.ends_with(".js")) json.Key(Cat("page/", name)).String(AsScriptUrl(content));
  }
  return json.Close('}').Close('}').text();
}

}  // namespace

absl::StatusOr<std::string> ToHtml(const AnyModel& model, const PageOptions& options) {
  const std::map<std::string_view, std::string_view> files(EmbeddedPage().begin(),
                                                           EmbeddedPage().end());
  if (files.empty())
    return Unsupported("a page needs a pdesc that was built with PDESC_WITH_DAGRE");
  ASSIGN_OR_RETURN(const std::string facts, FactsForPage(model, options));
  // All at once, so that a model's text is never taken for a place to fill.
  return absl::StrReplaceAll(
      ForAbseil(files.at("page.html")),
      {{"/* STYLE */", ForAbseil(files.at("page.css"))},
       {"\"IMPORTS\"", ImportMap(files)},
       {"LICENCE", absl::StrReplaceAll(ForAbseil(files.at("dagre.txt")), {{"--", "- -"}})},
       {"\"FACTS\"", absl::StrReplaceAll(facts, {{"<", "\\u003c"}})}});
}

bool IsPagePath(const Path& path) { return EndingOf(path) == ".html" || EndingOf(path) == ".htm"; }

absl::Status SavePage(const AnyModel& model, const Path& path, const PageOptions& options,
                      bool overwrite) {
  if (!IsPagePath(path)) return At(path, Invalid("a page must end in .html"));
  if (Exists(path) && !overwrite) return AlreadyThere(path);
  ASSIGN_OR_RETURN(std::string page, ToHtml(model, options));
  return ReplaceOneFile(path, {Blob(std::move(page))});
}

}  // namespace pdesc
