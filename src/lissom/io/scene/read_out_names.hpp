#pragma once

#include <map>

#include "lissom/io/scene/document.hpp"
#include "lissom/model/rigid.hpp"

namespace lissom::scene {

/// The one namespace of all that a result reads out by name.
class ReadOutNames {
 public:
  /// Gives `name` to the thing that `entry` defines, which `what` describes, as in "a fixture". It has a
  /// `source` if a sensor can read it. Throws InputError if the name is taken.
  void claim(const std::string& name, std::string_view what, const Node& entry,
             std::optional<Sensor::Source> source = {});

  bool has(const std::string& name) const { return owners_.contains(name); }

  /// What a sensor's `name` names. Throws InputError.
  Sensor::Source source_named(const Node& name) const;

 private:
  struct Owner {
    std::string description;
    std::optional<Sensor::Source> source;
  };
  std::map<std::string, Owner> owners_;
};

}  // namespace lissom::scene
