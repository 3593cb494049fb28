#include "lissom/io/result/atomic_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "lissom/base/error.hpp"

namespace lissom {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t buffer_size = 1 << 16;

fs::path name_beside(const fs::path& target, int attempt) {
  return target.parent_path() / fmt::format(".lissom-{}-{}.tmp", ::getpid(), attempt);
}

// Without a name, a kill leaves no litter.
File create_beside(const fs::path& target, fs::path& name) {
  check_writable(target);
  if (std::optional<File> file = File::unnamed(target)) return std::move(*file);
  for (int attempt = 0;; ++attempt) {
    if (std::optional<File> file = File::create(name = name_beside(target, attempt))) return std::move(*file);
  }
}

}  // namespace

fs::path follow_links(const fs::path& target) {
  constexpr int most_links = 40;  // the kernel's limit; a loop is then reported by whoever opens it
  fs::path path = target;
  std::error_code error;
  for (int i = 0; i < most_links && fs::is_symlink(path, error); ++i) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

void refuse_output(const fs::path& output, std::string_view reason) {
  throw InputError(fmt::format("cannot write '{}': {}", output.string(), reason));
}

void check_writable(const fs::path& target, std::span<const fs::path> inputs) {
  const fs::path file = follow_links(target);
  const fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
  std::error_code error;
  const fs::file_status status = fs::status(file, error);
  if (!fs::status_known(status)) refuse_output(target, error.message());
  if (fs::is_directory(status)) refuse_output(target, "it is a folder; name a file");
  if (!fs::is_directory(folder, error)) {
    refuse_output(target, fmt::format("there is no folder '{}'; create it first", folder.string()));
  }
  if (!file.has_filename()) refuse_output(target, "it has no file name; add one");
  if (::access(folder.c_str(), W_OK | X_OK) != 0) {
    refuse_output(target, fmt::format("the folder '{}' is not writable; choose another", folder.string()));
  }
  if (!fs::exists(status)) return;
  if (!fs::is_regular_file(status)) refuse_output(target, "it is not a regular file; choose another name");
  for (const fs::path& input : inputs) {
    if (fs::equivalent(input, file, error)) {
      refuse_output(target, fmt::format("it is the input '{}'; choose another name", input.string()));
    }
  }
  if (::access(file.c_str(), W_OK) != 0)
    refuse_output(target, "it is read-only; remove it or choose another name");
}

AtomicFile::AtomicFile(const fs::path& target)
    : target_(follow_links(target)), file_(create_beside(target_, name_)) {}

AtomicFile::~AtomicFile() {
  std::error_code ignored;
  if (!name_.empty()) fs::remove(name_, ignored);
}

void AtomicFile::write(std::string_view bytes) {
  if (buffer_.size() + bytes.size() > buffer_size) flush();
  if (bytes.size() < buffer_size) {
    buffer_ += bytes;
    return;
  }
  file_.write_at(flushed_, bytes);
  flushed_ += bytes.size();
}

void AtomicFile::patch(std::uint64_t offset, std::string_view bytes) {
  flush();
  file_.write_at(offset, bytes);
}

void AtomicFile::flush() {
  file_.write_at(flushed_, buffer_);
  flushed_ += buffer_.size();
  buffer_.clear();
}

void AtomicFile::commit() {
  flush();
  file_.sync();
  for (int attempt = 0; name_.empty(); ++attempt) {
    if (file_.link(name_beside(target_, attempt))) name_ = name_beside(target_, attempt);
  }
  std::error_code error;
  const fs::file_status earlier = fs::status(target_, error);
  if (fs::exists(earlier)) fs::permissions(name_, earlier.permissions(), error);
  fs::rename(name_, target_, error);
  if (error) throw WriteError(fmt::format("cannot replace '{}': {}", target_.string(), error.message()));
  name_.clear();
}

}  // namespace lissom
