// A parser of our own, because a general one such as muparser has another grammar: there `^` is the power,
// comparisons, conditionals and comma lists are accepted, and evaluating writes to the parser.
#include "lissom/model/expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numbers>
#include <vector>

#include "lissom/base/error.hpp"
#include "lissom/base/text.hpp"

namespace lissom {
namespace {

constexpr int max_nesting = 64;
// At each level of nesting at most three values wait: an argument, a sum and a product.
constexpr int stack_size = 3 * max_nesting + 4;

using Unary = double (*)(double);
using Binary = double (*)(double, double);

/// One instruction of a stack machine.
struct Instruction {
  enum class Kind : std::uint8_t { number, time, unary, binary, table, curve } kind;
  double number = 0;
  Unary unary = nullptr;
  Binary binary = nullptr;
  std::vector<double> table;  ///< the first time, the interval, and then the values; or a curve's values
  std::vector<double> times;  ///< of a curve
};
using Kind = Instruction::Kind;

struct Function {
  std::string_view name;
  Unary unary = nullptr;
  Binary fold = nullptr;  ///< over two or more arguments
};

// min and max pass a NaN on, so that it is reported and not hidden.
constexpr std::array<Function, 9> functions{{
    {"sin", [](double x) { return std::sin(x); }},
    {"cos", [](double x) { return std::cos(x); }},
    {"tan", [](double x) { return std::tan(x); }},
    {"exp", [](double x) { return std::exp(x); }},
    {"sqrt", [](double x) { return std::sqrt(x); }},
    {"log", [](double x) { return std::log(x); }},
    {"abs", [](double x) { return std::abs(x); }},
    {"min", nullptr, [](double a, double b) { return std::isnan(b) ? b : std::min(a, b); }},
    {"max", nullptr, [](double a, double b) { return std::isnan(b) ? b : std::max(a, b); }},
}};

/// Straight between two values, and level beyond the ends.
double look_up(const std::vector<double>& table, double time) {
  const double place = std::clamp((time - table[0]) / table[1], 0.0, double(table.size() - 3));
  // Times are sums of steps, so one that should meet a value may be a little off.
  if (const double nearest = std::round(place); std::abs(place - nearest) < 1e-7)
    return table[2 + std::size_t(nearest)];
  const auto row = std::size_t(place);
  return std::lerp(table[2 + row], table[3 + row], place - double(row));
}

double follow_curve(const Instruction& curve, double time) {
  const std::vector<double>&times = curve.times, &values = curve.table;
  const std::size_t next = std::ranges::upper_bound(times, time) - times.begin();
  if (next == 0 || next == times.size()) return next == 0 ? values.front() : values.back();
  return std::lerp(values[next - 1], values[next],
                   (time - times[next - 1]) / (times[next] - times[next - 1]));
}

bool is_name_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

/// Recursive descent, with one function for each level of precedence.
class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  std::vector<Instruction> parse() && {
    sum();
    skip_space();
    if (at_ < text_.size()) fail_after_value("an operator");
    return std::move(code_);
  }

 private:
  void sum() {
    product();
    for (char sign = peek(); sign == '+' || sign == '-'; sign = peek()) {
      ++at_;
      product();
      if (sign == '+') emit([](double a, double b) { return a + b; });
      if (sign == '-') emit([](double a, double b) { return a - b; });
    }
  }

  void product() {
    signed_power();
    for (char sign = peek(); sign == '*' || sign == '/'; sign = peek()) {
      ++at_;
      signed_power();
      if (sign == '*') emit([](double a, double b) { return a * b; });
      if (sign == '/') emit([](double a, double b) { return a / b; });
    }
  }

  // Every recursion passes through here.
  void signed_power() {
    if (++nesting_ > max_nesting) fail(fmt::format("it nests more than {} levels deep", max_nesting));
    if (take("+")) {
      signed_power();
    } else if (take("-")) {
      signed_power();
      emit([](double a) { return -a; });
    } else {
      atom();
      if (take("**")) {
        signed_power();
        emit([](double a, double b) { return std::pow(a, b); });
      }
    }
    --nesting_;
  }

  void atom() {
    const char first = peek();
    if (take("(")) {
      sum();
      close();
    } else if (is_digit(first) || first == '.') {
      code_.push_back({Kind::number, number()});
    } else if (is_name_letter(first)) {
      name();
    } else {
      fail("expected a number, t, a function or '('");
    }
  }

  double number() {
    double value = 0;
    const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), value);
    if (error == std::errc::result_out_of_range) fail("the number is out of range");
    if (error != std::errc()) fail("expected a number");
    at_ = end - text_.data();
    return value;
  }

  std::vector<double> plain_numbers(std::string_view function) {
    if (!take("(")) fail(fmt::format("expected '(' after {}", function));
    std::vector<double> numbers;
    do {
      skip_space();
      numbers.push_back(number());
      if (!std::isfinite(numbers.back())) fail("expected a finite number");
    } while (take(","));
    close();
    return numbers;
  }

  void curve() {
    const std::vector<double> numbers = plain_numbers("curve");
    Instruction curve{Kind::curve};
    for (std::size_t i = 0; i < numbers.size(); ++i)
      (i % 2 == 0 ? curve.times : curve.table).push_back(numbers[i]);
    if (numbers.size() % 2 != 0 ||
        std::ranges::adjacent_find(curve.times, std::greater_equal()) != curve.times.end())
      fail("curve takes pairs of a time and a value, with rising times");
    code_.push_back({Kind::time});
    code_.push_back(std::move(curve));
  }

  void table() {
    std::vector<double> numbers = plain_numbers("table");
    if (numbers.size() < 3 || numbers[1] <= 0)
      fail("table takes the first time, an interval above 0, and then one or more values");
    code_.push_back({Kind::time});
    code_.push_back({.kind = Kind::table, .table = std::move(numbers)});
  }

  void name() {
    std::size_t end = at_;
    while (end < text_.size() && (is_name_letter(text_[end]) || is_digit(text_[end]))) ++end;
    const std::string_view word = text_.substr(at_, end - at_);
    if (word == "table" || word == "curve") {
      at_ = end;
      return word == "table" ? table() : curve();
    }
    const auto* function = std::ranges::find(functions, word, &Function::name);
    if (function == functions.end() && word != "t" && word != "pi" && word != "e") {
      fail(
          fmt::format("'{}' is unknown; the names are t, pi, e, sin, cos, tan, exp, sqrt, log, abs, min, "
                      "max, curve and table",
                      word.substr(0, 40)));
    }
    at_ = end;
    if (word == "t") code_.push_back({Kind::time});
    if (word == "pi") code_.push_back({Kind::number, std::numbers::pi});
    if (word == "e") code_.push_back({Kind::number, std::numbers::e});
    if (function != functions.end()) call(*function);
  }

  void call(const Function& function) {
    if (!take("(")) fail(fmt::format("expected '(' after {}", function.name));
    sum();
    if (function.unary != nullptr) {
      if (peek() == ',') fail(fmt::format("{} takes one argument", function.name));
      emit(function.unary);
    } else {
      if (peek() == ')') fail(fmt::format("{} takes two or more arguments", function.name));
      while (take(",")) {
        sum();
        emit(function.fold);
      }
    }
    close();
  }

  void close() {
    if (!take(")")) fail_after_value("')'");
  }

  void emit(Unary unary) { code_.push_back({.kind = Kind::unary, .unary = unary}); }
  void emit(Binary binary) { code_.push_back({.kind = Kind::binary, .binary = binary}); }

  void skip_space() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  char peek() {
    skip_space();
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool take(std::string_view token) {
    skip_space();
    if (!text_.substr(at_).starts_with(token)) return false;
    at_ += token.size();
    return true;
  }

  [[noreturn]] void fail_after_value(std::string_view expected) {
    const char next = peek();
    if (next == '^') fail("write a power as **, not ^");
    if (next == ',') fail("unexpected ','; write decimals with a point");
    const bool starts_value = is_name_letter(next) || next == '(';
    fail(fmt::format("expected {}{}", expected,
                     starts_value ? "; write a product with *, and leave units out" : ""));
  }

  [[noreturn]] void fail(std::string_view problem) const {
    constexpr std::size_t shown = 120;
    throw InputError(fmt::format(
        "in the expression \"{}{}\", {}: {}", text_.substr(0, shown), text_.size() > shown ? "..." : "",
        at_ < text_.size() ? fmt::format("at character {}", at_ + 1) : "at the end", problem));
  }

  std::string_view text_;
  std::size_t at_ = 0;
  int nesting_ = 0;
  std::vector<Instruction> code_;
};

double execute(const std::vector<Instruction>& code, double time) {
  std::array<double, stack_size> stack{};
  int top = -1;
  for (const Instruction& instruction : code) {
    switch (instruction.kind) {
      case Kind::number: stack[++top] = instruction.number; break;
      case Kind::time: stack[++top] = time; break;
      case Kind::unary: stack[top] = instruction.unary(stack[top]); break;
      case Kind::table: stack[top] = look_up(instruction.table, stack[top]); break;
      case Kind::curve: stack[top] = follow_curve(instruction, stack[top]); break;
      case Kind::binary:
        --top;
        stack[top] = instruction.binary(stack[top], stack[top + 1]);
        break;
    }
  }
  return stack[0];
}

}  // namespace

struct Expression::Program {
  std::string text;
  std::vector<Instruction> code;
};

Expression Expression::parse(std::string_view text) {
  std::vector<Instruction> code = Parser(text).parse();
  if (std::ranges::count(code, Kind::time, &Instruction::kind) == 0) return {execute(code, 0)};
  Expression expression;
  expression.program_ = std::make_shared<const Program>(Program{std::string(text), std::move(code)});
  return expression;
}

double Expression::evaluate(double time) const { return execute(program_->code, time); }

std::string Expression::text() const { return program_ ? program_->text : fmt::format("{}", constant_); }

}  // namespace lissom
