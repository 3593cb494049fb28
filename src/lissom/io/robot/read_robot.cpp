#include <fmt/format.h>

#include <pugixml.hpp>

#include "lissom/base/checksum.hpp"
#include "lissom/base/unicode.hpp"
#include "lissom/io/mesh/scanner.hpp"
#include "lissom/io/robot/formats.hpp"

namespace lissom::robot {
namespace {

bool needs_xacro(pugi::xml_node node) {
  const auto is_unexpanded = [](pugi::xml_attribute attribute) {
    const std::string_view value = attribute.value();
    return value.find("${") != std::string_view::npos || value.find("$(") != std::string_view::npos;
  };
  return std::string_view(node.name()).starts_with("xacro:") ||
         std::any_of(node.attributes_begin(), node.attributes_end(), is_unexpanded);
}

}  // namespace

bool is_robot_file(const std::filesystem::path& file) {
  return mesh_io::is_one_of(lower_case(file.extension().string()), {".urdf", ".xacro", ".mjcf", ".xml"});
}

Robot read_robot(const std::filesystem::path& file, const Packages& packages, Notes& notes) {
  const std::string text = decoded(std::string(mesh_io::Scanner::open(file).rest()));
  const auto refuse = [&](std::ptrdiff_t offset, std::string_view problem) {
    const auto end = text.begin() + std::clamp(offset, {}, std::ssize(text));
    throw InputError(
        fmt::format("{}:{}: {}", file.string(), 1 + std::count(text.begin(), end, '\n'), problem));
  };
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_buffer(
      text.data(), text.size(), pugi::parse_default | pugi::parse_wnorm_attribute, pugi::encoding_utf8);
  if (!parsed)
    refuse(parsed.offset, fmt::format("this is not the XML of a URDF or an MJCF: {}", parsed.description()));
  const pugi::xml_node root = document.document_element();
  const std::string_view format = root.name();
  if (format != "robot" && format != "mujoco") {
    refuse(root.offset_debug(),
           fmt::format("it begins with <{}>; give a URDF, with <robot>, or an MJCF, with <mujoco>", format));
  }
  if (const pugi::xml_node macro = format == "robot" ? root.find_node(needs_xacro) : pugi::xml_node()) {
    refuse(macro.offset_debug(), fmt::format("this is a xacro template; expand it with 'xacro {} > "
                                             "robot.urdf', and give that file",
                                             file.filename().string()));
  }
  try {
    Notes own;
    Robot robot = format == "robot" ? read_urdf(root, file, packages, own) : read_mjcf(file, own);
    robot.checksum ^= checksum(text);
    for (const std::string& note : own) notes.push_back(file.string() + ": " + note);
    return robot;
  } catch (const InputError& error) {
    throw InputError(file.string() + ": " + error.what());
  }
}

}  // namespace lissom::robot
