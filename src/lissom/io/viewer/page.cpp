#include "lissom/io/viewer/page.hpp"

#include <fmt/format.h>

#include "lissom/base/text.hpp"
#include "lissom/io/viewer/page_data.hpp"
#include "viewer_template.hpp"

namespace lissom {
namespace {

void refuse_other_formats(const std::filesystem::path& result) {
  const std::string extension = lower_case(result.extension().string());
  for (const std::string_view other : {".pvd", ".vtu", ".csv", ".yaml", ".yml", ".json"}) {
    if (extension != other) continue;
    throw InputError(fmt::format(
        "{}: the viewer reads an .npz result, not a {} file; write one with `lissom run SCENE --out {}.npz`",
        result.string(), extension, result.stem().string()));
  }
}

}  // namespace

Page make_page(const std::filesystem::path& result, const PageOptions& options) {
  if (!(options.frame_megabytes > 0)) {
    throw InputError(fmt::format("the frames' megabytes must be above 0, not {}", options.frame_megabytes));
  }
  refuse_other_formats(result);
  Page page;
  const std::string data = page_data(result, options, page.notes);

  constexpr std::string_view slot = "{{data}}";
  const std::size_t at = viewer_template.find(slot);
  page.html.reserve(viewer_template.size() + data.size());
  page.html = viewer_template.substr(0, at);
  // Only "<" can end a script block or open a comment in it, and JSON has it only inside strings.
  for (const char character : data) {
    if (character == '<') {
      page.html += "\\u003c";
    } else {
      page.html += character;
    }
  }
  page.html += viewer_template.substr(at + slot.size());
  return page;
}

}  // namespace lissom
