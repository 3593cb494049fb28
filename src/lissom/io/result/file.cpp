#include "lissom/io/result/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

namespace lissom {
namespace {

[[noreturn]] void fail(std::string_view verb, const std::filesystem::path& path, int code = errno) {
  throw WriteError(
      fmt::format("cannot {} '{}': {}", verb, path.string(), std::generic_category().message(code)));
}

}  // namespace

std::optional<File> File::create(const std::filesystem::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor >= 0) return File(descriptor, path);
  if (errno != EEXIST) fail("create", path);
  return std::nullopt;
}

File File::temporary() {
  std::string name = std::filesystem::temp_directory_path() / "lissom-XXXXXX";
  const int descriptor = ::mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) fail("create", name);
  ::unlink(name.c_str());
  return {descriptor, name};
}

std::optional<File> File::unnamed([[maybe_unused]] const std::filesystem::path& target) {
#ifdef O_TMPFILE
  if (::access("/proc/self/fd", X_OK) != 0) return std::nullopt;
  const std::filesystem::path folder = target.has_parent_path() ? target.parent_path() : ".";
  const int descriptor = ::open(folder.c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, 0666);
  if (descriptor >= 0) return File(descriptor, target);
#endif
  return std::nullopt;
}

bool File::link(const std::filesystem::path& path) {
  const std::string own = fmt::format("/proc/self/fd/{}", descriptor_);
  if (::linkat(AT_FDCWD, own.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0) return true;
  if (errno != EEXIST) fail("create", path_);
  return false;
}

std::optional<File> File::open(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!is_regular_file(symlink_status(path, ignored))) return std::nullopt;
  const int descriptor = ::open(path.c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor < 0) return std::nullopt;
  return File(descriptor, path);
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::uint64_t File::size() const {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) fail("read", path_);
  return status.st_size;
}

bool File::starts_with(std::string_view bytes) const {
  if (size() < bytes.size()) return false;
  std::string start(bytes.size(), '\0');
  read_at(0, start);
  return start == bytes;
}

void File::write_at(std::uint64_t offset, std::string_view bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = ::pwrite(descriptor_, bytes.data() + done, bytes.size() - done, offset + done);
    if (count < 0 && errno != EINTR) fail("write", path_);
    if (count > 0) done += count;
  }
}

void File::read_at(std::uint64_t offset, std::span<char> bytes) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = ::pread(descriptor_, bytes.data() + done, bytes.size() - done, offset + done);
    if (count == 0) fail("read", path_, EIO);
    if (count < 0 && errno != EINTR) fail("read", path_);
    if (count > 0) done += count;
  }
}

void File::truncate(std::uint64_t size) {
  if (::ftruncate(descriptor_, size) != 0) fail("write", path_);
}

void File::sync() {
  if (::fsync(descriptor_) != 0 && errno != EINVAL) fail("write", path_);
}

bool File::try_lock() {
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
    // Where the file system has no locks, only a file that is still empty is surely nobody's.
    return errno != EWOULDBLOCK && size() == 0;
  }
  struct stat status {};
  return ::fstat(descriptor_, &status) == 0 && status.st_nlink > 0;
}

}  // namespace lissom
