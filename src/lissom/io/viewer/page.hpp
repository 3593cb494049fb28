// A result as one HTML page that plays it and needs nothing else.
#pragma once

#include <filesystem>
#include <string>

#include "lissom/base/error.hpp"

namespace lissom {

struct PageOptions {
  /// The room for the 3D frames, before compression. Past it they are thinned evenly, down to the first and
  /// the last; the plots keep every frame.
  double frame_megabytes = 40;
};

struct Page {
  std::string html;
  Notes notes;  ///< what the page leaves out; the page says so too
};

/// Reads an .npz of `lissom run` or of diff-vbd, a frame at a time. Throws InputError for any other file.
Page make_page(const std::filesystem::path& result, const PageOptions& options = {});

}  // namespace lissom
