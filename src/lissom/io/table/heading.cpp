#include "lissom/io/table/heading.hpp"

#include <fmt/format.h>

#include <array>
#include <numbers>
#include <regex>

#include "lissom/base/text.hpp"
#include "lissom/io/table/cell.hpp"

namespace lissom::table {
namespace {

constexpr long double turn = 2 * std::numbers::pi_v<long double>, inch = 0.0254L, kgf = 9.80665L,
                      lbf = 0.45359237L * kgf;

constexpr std::size_t longest = 200;  // of a heading, since std::regex recurses for each letter

// The case counts only where it tells two units apart. A mass stands for its weight.
constexpr std::tuple<std::string_view, long double, std::string_view> known_units[]{
    // clang-format off
    {"time", 1, "s sec secs second seconds"},      {"time", 1e-3L, "ms msec msecs millis milliseconds"},
    {"time", 60, "min mins minute minutes"},       {"time", 1e-6L, "us µs μs usec usecs micros microseconds"},
    {"time", 3600, "h hr hrs hour hours"},         {"time", 1e-9L, "ns nsec nsecs nanosec nanosecs nanoseconds"},
    {"torque", 1, "Nm nm"},                        {"torque", 1e-3L, "Nmm mNm"},
    {"torque", 1e-2L, "Ncm"},                      {"torque", 1e3L, "kNm"},
    {"torque", lbf * inch, "lbfin lbin"},          {"torque", 12 * lbf * inch, "lbfft lbft ftlbf ftlb"},
    {"length", 1, "m meter meters metre metres"},  {"length", 1e-2L, "cm centimeters centimetres"},
    {"length", 1e-6L, "um µm μm micron microns"},  {"length", 1e-3L, "mm ㎜ millimeters millimetres"},
    {"length", 1e-9L, "nm"},                       {"length", inch, "in inch inches"},
    {"length", 12 * inch, "ft feet"},              {"length", inch / 1000, "mil mils thou"},
    {"angle", 1, "rad rads radian radians"},       {"angle", turn / 360, "deg degs degree degrees ° º Grad"},
    {"angle", 1e-3L, "mrad"},                      {"angle", turn / 400, "gon gradians"},
    {"angle", 1e-6L, "urad µrad μrad"},            {"angle", turn, "rev revs revolutions turns"},
    {"force", 1, "N newton newtons"},              {"force", 1e3L, "kN"},
    {"force", 10, "daN"},                          {"force", 1e-2L, "cN"},
    {"force", 1e-3L, "mN"},                        {"force", 1e-6L, "uN µN μN"},
    {"force", lbf, "lbf lb lbs pound pounds"},     {"force", lbf / 16, "ozf"},
    {"force", 1000 * lbf, "kip kips klbf"},        {"force", kgf, "kgf kp"},
    {"force", kgf / 1000, "gf"},                   {"force", 1000 * kgf, "tf"},
    {"mass", kgf, "kg kgs"},                       {"mass", kgf / 1000, "g gram grams"},
    {"mass", 1000 * kgf, "tonne tonnes"},          {"mass", lbf / 16, "oz"},
    {"pressure", 1, "Pa"},                         {"pressure", 100, "hPa mbar"},
    {"pressure", 1e3L, "kPa"},                     {"pressure", 1e5L, "bar"},
    {"pressure", 1e6L, "MPa"},                     {"pressure", lbf / inch / inch, "psi psig"},
    {"volume", 1, "m3 m³"},                        {"volume", 1e-3L, "liter liters litre litres"},
    {"volume", 1e-6L, "mL cc cm3 cm³"},            {"volume", 1e-9L, "uL µL μL mm3 mm³"},
    // clang-format on
    // MN may be mN in capitals, a ton is short or long, and a grad is a German degree or a gon.
    {"other", 0, "MN ton tons grad GPa % Hz V mV °C"}};

// The patterns match words in lower case, each between spaces.
constexpr const char* commanded = R"(target|command(?:ed)?|cmd|des(?:ired)?|demand|setpoint|goal|soll\w*)";
constexpr const char* derived =
    "vel|velocity|speed|rate|acc|accel|acceleration|angular|gyro|mag|magnetic|gravity|twist|wrench|err|error|"
    "std|var|cov|covariance|offset|bias|delta|step|cycle|execution";
/// These change no heading, wherever they stand.
constexpr const char* neutral = R"(actual|act|measured|ist|tool|ee|eef|flange|tcp(?! pose \d)|pose(?! \d))";
/// Nor do these if they trail it, where any other word is taken for a unit.
constexpr const char* trailing =
    R"(\d+|[xyz]|cell|sensor|axis|value|data|filtered|mean|avg|total|left|right|top|bottom|upper|lower|)"
    "normal|axial|world|base|global";

struct KnownHeading {
  std::regex form;
  const char *part, *kind;
  bool is_vague = false;
};

/// The first that matches counts.
std::vector<KnownHeading> known_headings() {
  const auto words = [](std::string_view pattern) {
    return std::regex(fmt::format(" (?:{}) (?:(?:{}) )*(.*?) ?$", pattern, trailing));
  };
  return {{words("tcp pose ([0-5])"), "$1", ""},  // Universal Robots number a position and a rotation vector
          {words("(?:pos|position|translation|trans|location) ?([xyz])"), "$1", "length"},
          {words(R"(([xyz]) pos(?:ition)?|p \w+ \w ([xyz]))"), "$1$2", "length"},
          {words(R"((?:q|quat|quaternion) ?([wxyz\d])|q \w+ ([wxyz])|([wxyz]) quat)"), "q$1$2$3", ""},
          {words(R"(times?|elapsed|\w*zeit|temps)"), "t", "time"},
          {words("stamp|timestamp|uptime|tv"), "stamp", "time"},
          {words(R"(displacement|déplacement|extension|elongation|stroke|travel|deflection|\w*weg)"), "",
           "length"},
          {words(R"(f[xyz]?|force|load|\w*kraft|charge)"), "", "force"},
          {words(R"(torque|\w*moment)"), "", "torque"},
          {words(fmt::format("{}|(?:linear|a|d|v) ?[xyz]", derived)), "", ""},
          {words("(roll|pitch|yaw)"), "$1", "angle"},
          {words("(?:rv|rotvec) ?([xyz])"), "r$1", "angle"},
          {words("(?:rot|rotation|ori|orientation|euler|rpy|angle|theta) ?r?([wxyz])"), "rot$1", "angle"},
          {words("r ([xyz])|([wxyz]) (?:rot|rotation|angle)"), "rot$1$2", "angle"},
          {words("r([xyz])"), "r$1", "angle", true},
          {words("([abcwpr]|phi|theta|psi)(?= $)"), "$1", ""},  // makers differ in what they mean by these
          {words("position|depth"), "", "length"},
          {words("(?:[pt] )?([xyz])"), "$1", "", true},
          {words("[pt]([xyz])"), "$1", ""},
          {words("t"), "t", "time"}};
}

std::pair<std::string_view, long double> unit_named(std::string_view text, std::string_view wanted) {
  static const std::regex times("([a-zA-Z])(?:[ _*.-]|·|⋅)([a-zA-Z])");
  if (text.size() > longest) return {};
  if (text.ends_with('.')) text.remove_suffix(1);
  const std::string symbol = std::regex_replace(std::string(text), times, "$1$2");
  std::pair<std::string_view, long double> best;
  int most = 0;
  for (auto [kind, size, spellings] : known_units) {
    if (!is_among(lower_case(symbol), lower_case(spellings)) || (symbol != text && kind != "torque"))
      continue;
    if (kind == "mass" && wanted == "force") kind = wanted;
    const int fit = 1 + 2 * int(is_among(symbol, spellings)) + int(kind == wanted);
    if (fit > most) best = {kind, size};
    most = std::max(most, fit);
  }
  return best;
}

/// The last bracket holds the unit, unless it is an index or an axis. Or a unit ends the name.
void take_unit(Heading& heading, std::string_view below) {
  static const std::regex bracket(
      R"((.+?) *(?:[(\[]|（) *(?![0-5xyzXYZ][)\]])-?([^(\[]*?) *(?:[)\]]|）)([^(\[]*))");
  static const std::regex gap(R"([ _]in[ _](?=.)|[ _/,.-]+|([a-z]{2})(?=[A-Z]|°|%))"), channel(R"([ _]\d+$)");
  if (std::smatch found; std::regex_match(heading.text, found, bracket))
    heading = {.text = heading.text, .name = found.format("$1$3"), .unit = found[2]};
  if (below.find_first_of("([") == 0) below = trimmed(below.substr(1, below.size() - 2));
  if (below.find_first_not_of('-') != std::string_view::npos) heading.unit = below;
  for (std::sregex_iterator at(heading.text.begin(), heading.text.end(), gap);
       heading.unit.empty() && at != std::sregex_iterator(); ++at) {
    const std::string name = heading.text.substr(0, at->position() + at->length(1));
    const std::string unit = std::regex_replace(at->suffix().str(), channel, "");
    if (kind_of(unit).empty() || name.ends_with("milli") || name.ends_with("kilo")) continue;
    if (lower_case(unit) == "psi" && !lower_case(name).ends_with("pressure"))
      continue;  // also an Euler angle
    heading.name = name + at->suffix().str().substr(unit.size());
    heading.unit = unit;
  }
}

}  // namespace

std::string_view kind_of(std::string_view unit, std::string_view wanted) {
  return unit_named(unit, wanted).first;
}

long double size_of(std::string_view unit, std::string_view kind) {
  return kind_of(unit, kind) == kind ? unit_named(unit, kind).second : 0;
}

Heading heading_of(const std::string& text, std::string_view below) {
  static const std::vector<KnownHeading> known = known_headings();
  static const std::regex hump("([a-z]{2})([A-Z])"), gap("[[:punct:] ]+"), axis(".* [fmtud]?([xyz]) "),
      filler(fmt::format(" (?:{}|{})(?= )", neutral, commanded)),
      secondary(fmt::format(" (?:{}|{}) ", commanded, derived));
  Heading heading{.text = text, .name = text};
  if (text.size() > longest) return heading;
  const bool is_time_unit = text.size() > 2 && text != "min" && kind_of(text) == "time";  // as sec is
  take_unit(heading, is_time_unit ? text : below);
  std::string words = is_time_unit ? "time" : lower_case(std::regex_replace(heading.name, hump, "$1 $2"));
  words = std::regex_replace(' ' + words + ' ', gap, " ");
  heading.is_secondary = std::regex_search(words, secondary);
  words = std::regex_replace(words, filler, "");
  std::smatch found;
  if (std::regex_search(words, found, axis)) heading.axis = *found[1].first - 'x';
  for (const KnownHeading& row : known) {
    if (!std::regex_search(words, found, row.form)) continue;
    std::string& part = heading.part = found.format(row.part);
    if (is_digit(part[0])) part = std::array{"x", "y", "z", "rx", "ry", "rz"}[part[0] - '0'];
    heading.kind = row.kind;
    heading.is_vague = row.is_vague && (part.size() > 1 || found.position() > 0);
    heading.has_tail = found[found.size() - 1].length() > 0 && !heading.unit.empty();
    // A run's own headings hold names, as force/grip/x and drive_force/lift do.
    const bool is_read_out = text.starts_with("drive_") || text.find('/') != text.rfind('/');
    if (heading.unit.empty() && !is_read_out) heading.unit = found[found.size() - 1];
    break;
  }
  if (const auto [kind, size] = unit_named(heading.unit, heading.kind); size > 0) heading.kind = kind;
  // The unit tells a position from a rotation.
  if (heading.kind == "angle" && is_among(heading.part, "x y z")) heading.part.insert(0, "rot");
  if (heading.kind == "length" && is_among(heading.part, "rotx roty rotz")) heading.part.erase(0, 3);
  return heading;
}

}  // namespace lissom::table
