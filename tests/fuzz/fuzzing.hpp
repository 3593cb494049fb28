// What the fuzzers share. Each passes if its reader returns or throws InputError.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <utility>
#include <vector>

#include "lissom/base/error.hpp"
#include "support/scratch.hpp"

namespace lissom::testing {

/// Each fuzzer defines it.
void read_input(std::string_view input);

/// Fuzzers run in the repository's root.
inline const std::filesystem::path scenes_folder = "tests/fuzz/scenes";

/// One for the whole process.
inline const Scratch& scratch() {
  static const Scratch folder;
  return folder;
}

/// Overwriting a file can wait for the disk, and making it anew does not.
inline std::filesystem::path written(const std::string& name, std::string_view bytes) {
  std::filesystem::remove(scratch().folder() / name);
  return scratch().write(name, bytes);
}

/// Several files in one input: a line with a name, the content, and a line "@@" before the next.
inline std::vector<std::pair<std::string, std::string_view>> files_in(std::string_view input) {
  constexpr std::string_view divider = "\n@@\n";
  std::vector<std::pair<std::string, std::string_view>> files;
  for (std::size_t split = 0; (split = input.find('\n')) != std::string_view::npos;) {
    const std::size_t end = std::min(input.find(divider, split + 1), input.size());
    files.emplace_back(input.substr(0, split), input.substr(split + 1, end - split - 1));
    input.remove_prefix(std::min(end + divider.size(), input.size()));
  }
  return files;
}

/// For what a reader promises of all that it accepts.
inline void require(bool condition) {
  if (!condition) std::abort();
}

}  // namespace lissom::testing
