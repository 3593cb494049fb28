#include "lissom/model/expression.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "lissom/base/error.hpp"

namespace lissom {
namespace {

double value(std::string_view text, double time = 0) { return Expression::parse(text)(time); }

TEST(Expression, HasPythonsPrecedence) {
  const std::pair<const char*, double> cases[] = {
      {"-2**2", -4},   {"2**3**2", 512},     {"2**-1", 0.5}, {"(-2)**2", 4}, {"2*-3", -6},     {"--2", 2},
      {"1-2-3", -4},   {"8/4/2", 1},         {"1+2*3", 7},   {"2**-1*4", 2}, {"-2**-2", -.25}, {"2*3**2", 18},
      {" 1 / 2 ", .5}, {"1e2+.5+5.", 105.5}, {"+3", 3},      {"010", 10}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(value(text), expected) << text;
}

TEST(Expression, KnowsItsNames) {
  const double t = 0.3;
  EXPECT_DOUBLE_EQ(value("0.01*sin(2*pi*t)", t), 0.01 * std::sin(2 * std::numbers::pi * t));
  EXPECT_DOUBLE_EQ(value("cos(t) + 2*tan(t) + 3*exp(t) + 5*sqrt(t)", t),
                   std::cos(t) + 2 * std::tan(t) + 3 * std::exp(t) + 5 * std::sqrt(t));
  EXPECT_DOUBLE_EQ(value("log(e**2) * abs(-t)", t), 0.6);
  EXPECT_EQ(value("min(t, 1)", 2), 1);
  EXPECT_EQ(value("max(1, t, 3, 2)", 0), 3);
}

TEST(Expression, IsConstantWithoutTime) {
  EXPECT_TRUE(Expression::parse("2*pi").is_constant());
  EXPECT_FALSE(Expression::parse("2*t").is_constant());
  EXPECT_EQ(Expression::parse("2*t").text(), "2*t");
}

TEST(Expression, DoesNotHideANaN) {
  for (const char* text : {"min(1, sqrt(t))", "min(sqrt(t), 1)", "max(1, sqrt(t))", "max(sqrt(t), 1)"}) {
    EXPECT_TRUE(std::isnan(value(text, -1))) << text;
  }
}

TEST(Expression, ReadsATable) {
  for (const auto& [time, expected] : {std::pair(0.0, 6.0), {1, 6}, {1.25, 2}, {1.5, -2}, {2, 8}, {9, 8}})
    EXPECT_EQ(value("2*table(1, 0.5, 3, -1, 4)", time), expected) << time;
  EXPECT_EQ(value("table(0, 0.1, 0, 0, 0, 1, 0)", 0.1 + 0.1 + 0.1), 1);
  for (const char* text : {"table", "table(0, 1)", "table(0, 0, 1)", "table(0, 1, t)", "table(0, 1, nan)"})
    EXPECT_THROW(Expression::parse(text), InputError) << text;
}

TEST(Expression, RefusesAllElse) {
  for (const char* text :
       {"",          " ",      "x",     "t%2", "t<1",  "1 if t else 0", "2t",   "2 3", "sin",  "sin t",
        "sin(1, 2)", "min(1)", "(1",    "1)",  "1+",   "2***3",         "4//2", "1,5", "True", "nan",
        "inf",       "0x10",   "1e999", ".",   "t(1)", "2* *3"}) {
    EXPECT_THROW(Expression::parse(text), InputError) << text;
  }
  EXPECT_THAT(
      [] { Expression::parse("t^2"); },
      testing::ThrowsMessage<InputError>(testing::HasSubstr("\"t^2\", at character 2: write a power as **")));
}

TEST(Expression, BoundsNestingButNotLength) {
  EXPECT_THROW(Expression::parse(std::string(100'000, '(')), InputError);
  EXPECT_THROW(Expression::parse(std::string(100'000, '-') + "1"), InputError);
  std::string sum = "t", deepest = "t";
  for (int i = 0; i < 10'000; ++i) sum += "+t";
  for (int i = 0; i < 63; ++i) deepest.insert(0, "max(0, 1+1*").append(")");
  EXPECT_EQ(value(sum, 1), 10'001);
  EXPECT_EQ(value(deepest, 1), 64);
}

}  // namespace
}  // namespace lissom
