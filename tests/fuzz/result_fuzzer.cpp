// An input is an NPZ, or else its members. Those are archived here, so that checksums hide no code.
#include <zip.h>

#include "fuzz/fuzzing.hpp"
#include "lissom/io/viewer/page.hpp"

namespace lissom::testing {

void read_input(std::string_view input) {
  const bool is_archive = input.starts_with("PK");
  const std::filesystem::path file = written("result.npz", is_archive ? input : "");
  if (!is_archive) {
    zip_t* const archive = zip_open(file.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    require(archive != nullptr);
    for (const auto& [name, bytes] : files_in(input)) {
      zip_source_t* const source = zip_source_buffer(archive, bytes.data(), bytes.size(), 0);
      const zip_int64_t index = zip_file_add(archive, name.c_str(), source, ZIP_FL_ENC_GUESS);
      if (index < 0) zip_source_free(source);
      if (index >= 0) zip_set_file_compression(archive, index, ZIP_CM_STORE, 0);
    }
    if (zip_close(archive) != 0) return zip_discard(archive);
  }
  require(!make_page(file).html.empty());
}

}  // namespace lissom::testing
