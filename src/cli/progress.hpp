#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace lissom::cli {

/// Writes a line to stderr.
void say(std::string_view line);

/// A bar on stderr with the time left. A terminal sees it redrawn in place; a log gets a line now and then.
class Progress {
 public:
  /// Starts the clock, when `first_steps` are done already.
  Progress(int first_steps, int total_steps);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void update(int steps);

  /// Takes the bar off the terminal until the next update, so that a line can be written.
  void clear();

  /// Leaves a last line.
  void finish();

 private:
  double elapsed() const;
  std::string line(const std::string& timing) const;

  int first_steps_, total_steps_;
  int steps_ = 0;
  bool is_terminal_;
  bool is_drawn_ = false;
  double next_draw_;  ///< in seconds from the start
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace lissom::cli
