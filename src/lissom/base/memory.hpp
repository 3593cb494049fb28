// How much memory there is, so that work which cannot fit is refused before the system kills the process.
#pragma once

#include <memory>
#include <new>
#include <optional>
#include <string>
#include <string_view>

namespace lissom {

/// "at least 40 GB of memory, but ..." if that is more than the process may have: the machine's memory, or
/// less where a control group or `ulimit` says so. LISSOM_MEMORY_GB replaces all of those.
std::optional<std::string> memory_shortfall(double bytes);

/// A want of memory that was foreseen.
class MemoryError : public std::bad_alloc {
 public:
  explicit MemoryError(const std::string& message) : message_(std::make_shared<const std::string>(message)) {}
  const char* what() const noexcept override { return message_->c_str(); }

 private:
  std::shared_ptr<const std::string> message_;  // whose copies cannot throw
};

/// Throws MemoryError if `what` cannot have that many bytes.
void demand_memory(double bytes, std::string_view what, std::string_view remedy);

}  // namespace lissom
