// The readers behind `read_robot`. They throw InputError, and leave it to their caller to name the file.
#pragma once

#include "lissom/io/robot/robot.hpp"

namespace pugi {
class xml_node;
}

namespace lissom::robot {

/// It takes the visuals out of `root`.
Robot read_urdf(pugi::xml_node root, const std::filesystem::path& file, const Packages& packages,
                Notes& notes);

Robot read_mjcf(const std::filesystem::path& file, Notes& notes);

/// The surface in the file that a URDF in `folder` names by a path, or by a `package://` or `file://`
/// address.
Mesh read_linked_mesh(const std::string& address, const std::filesystem::path& folder,
                      const Packages& packages, Notes& notes);

}  // namespace lissom::robot
