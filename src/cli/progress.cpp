#include "cli/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace lissom::cli {
namespace {

constexpr double terminal_interval = 0.1;  // seconds
constexpr double first_log_line = 2, longest_log_interval = 60;
constexpr const char* erase_line = "\r\x1b[K";

bool stderr_can_redraw() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string clock_text(double seconds) {
  const long whole = std::lround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

void say(std::string_view line) { std::fputs(fmt::format("{}\n", line).c_str(), stderr); }

Progress::Progress(int first_steps, int total_steps)
    : first_steps_(first_steps),
      total_steps_(total_steps),
      is_terminal_(stderr_can_redraw()),
      next_draw_(is_terminal_ ? 0 : first_log_line) {
  update(first_steps);
}

double Progress::elapsed() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

std::string Progress::line(const std::string& timing) const {
  constexpr int width = 24;
  const auto share_of = [&](long long whole) { return whole * steps_ / total_steps_; };
  return fmt::format("[{:.<{}}] {:3}%  step {}/{}  {}", std::string(share_of(width), '#'), width,
                     share_of(100), steps_, total_steps_, timing);
}

void Progress::update(int steps) {
  steps_ = steps;
  const double now = elapsed();
  if (now < next_draw_ && (is_drawn_ || !is_terminal_)) return;
  const int timed = steps - first_steps_;
  const std::string text = line(timed == 0 ? "" : clock_text(now * (total_steps_ - steps) / timed) + " left");
  if (is_terminal_) {
    // A line that wraps could not be erased.
    std::fputs((erase_line + text.substr(0, terminal_width() - 1)).c_str(), stderr);
    is_drawn_ = true;
    next_draw_ = timed == 0 ? 0 : now + terminal_interval;
  } else if (steps < total_steps_) {
    say(text);
    next_draw_ = now + std::min(now, longest_log_interval);
  }
}

void Progress::clear() {
  if (is_drawn_) std::fputs(erase_line, stderr);
  is_drawn_ = false;
}

void Progress::finish() {
  clear();
  say(line(clock_text(elapsed()) + (steps_ == total_steps_ ? " taken, 0:00 left" : " taken, stopped")));
}

}  // namespace lissom::cli
