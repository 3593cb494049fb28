// How the library speaks to its caller. It never prints and never exits.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace lissom {

/// Bad input (exit status 2). The message names the file, the line or key, the value and the mend.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A run that cannot go on (exit status 3). The frames before it stand.
class RunError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One that is the GPU's and not the scene's. It may come at any point of a solve, and no other way of
/// solving would mend it.
class DeviceError : public RunError {
 public:
  using RunError::RunError;
};

/// One-line remarks on input that was accepted: a mend that was made, a key without effect.
using Notes = std::vector<std::string>;

/// A reason to doubt a result.
struct Warning {
  std::string kind;  ///< a fixed word, such as "unconverged" or "inverted"
  double time = 0;
  std::string body;  ///< empty when it concerns no one body
  std::string message;
};

}  // namespace lissom
