#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace lissom {

/// A function of the time `t`. Cheap to copy, and safe to evaluate from several threads.
class Expression {
 public:
  Expression(double constant = 0) : constant_(constant) {}

  /// Python's precedence, with `t`, `pi`, `e` and `sin cos tan exp sqrt log abs min max table`.
  /// Throws InputError, which quotes the text and says what is wrong where.
  static Expression parse(std::string_view text);

  /// May be infinite or NaN, as `1/t` is at 0.
  double operator()(double time) const { return program_ ? evaluate(time) : constant_; }

  /// Whether the value is the same at every time.
  bool is_constant() const { return !program_; }

  std::string text() const;

 private:
  struct Program;
  double evaluate(double time) const;

  double constant_ = 0;
  std::shared_ptr<const Program> program_;
};

}  // namespace lissom
