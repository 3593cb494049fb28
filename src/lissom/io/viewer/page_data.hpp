#pragma once

#include "lissom/io/viewer/page.hpp"

namespace lissom {

/// Checks a result and returns, as ASCII JSON, all that page/data.js reads. Adds what it left out to `notes`.
std::string page_data(const std::filesystem::path& result, const PageOptions& options, Notes& notes);

}  // namespace lissom
