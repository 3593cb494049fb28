#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace lissom {

enum class Method : std::uint8_t { automatic, vbd, newton, learned };
/// As a scene writes them, in the order of `Method`.
inline constexpr std::array<std::string_view, 4> method_names{"auto", "vbd", "newton", "learned"};

inline std::string_view name_in_scene(Method method) { return method_names[std::size_t(method)]; }

/// How steps go through time: second order with substeps as the error asks, second order without, or first.
enum class Integration : std::uint8_t { automatic, trbdf2, euler };
inline constexpr std::array<std::string_view, 3> integration_names{"auto", "trbdf2", "euler"};

enum class Precision : std::uint8_t { float64, float32 };

enum class Platform : std::uint8_t { cpu, gpu };
inline constexpr std::array<std::string_view, 2> platform_names{"cpu", "gpu"};

/// The CPU, unless LISSOM_PLATFORM names another.
Platform default_platform();

/// What only `Method::vbd` reads.
struct VbdOptions {
  int sweeps = 10;                      ///< made in every step, converged or not
  std::optional<double> chebyshev_rho;  ///< the spectral radius, in (0, 1); none for plain sweeps
  std::vector<double> step_sizes;       ///< the line search's grid, in [0, 1]; empty for full steps

  /// Of the extrapolation after a sweep, from that of the one before. The first has none.
  double chebyshev_weight(int sweep, double last) const {
    const double square = chebyshev_rho.value_or(0) * chebyshev_rho.value_or(0);
    return sweep == 0 ? 1 : sweep == 1 ? 2 / (2 - square) : 4 / (4 - square * last);
  }
};

class Network;

/// What only `Method::learned` reads.
struct LearnedOptions {
  /// Made in every step, converged or not. Without it, `Method::automatic` finishes what eight have left.
  std::optional<int> queries;
  std::shared_ptr<const Network> network;  ///< null for the default
};

/// What one iteration did.
struct IterationTrace {
  enum Part : std::uint8_t { energy, contact, sweeps, assembly, linear, other };
  static constexpr std::array<std::string_view, 6> part_names{"energy",   "contact", "sweeps",
                                                              "assembly", "linear",  "other"};
  using Seconds = std::array<double, part_names.size()>;

  double time;  ///< at the end of the step, substep or load increment
  std::string_view method;
  int iteration;  ///< of this solve
  double residual;
  double step_length;  ///< of the vertex that moved most
  std::size_t pairs;   ///< in contact
  Seconds seconds;     ///< since the last iteration
};

struct SolverOptions {
  double dt = 0.01;
  bool is_static = false;  ///< each step finds the equilibrium under the loads at its end
  Method method = Method::automatic;
  Integration integrator =
      method == Method::vbd || method == Method::learned ? Integration::euler : Integration::automatic;
  double tolerance = 1e-4;  ///< the bound on a step's residual
  int max_iterations = 0;   ///< a solve's limit under `automatic` and `newton`; 0 leaves it to the method
  VbdOptions vbd;
  Precision precision = Precision::float64;  ///< of the sweeps of `vbd` and of the stored arrays
  int threads = 0;                           ///< 0 for every core
  LearnedOptions learned;
  Platform platform = default_platform();            ///< a model that a GPU cannot run stays on the CPU
  std::function<void(const IterationTrace&)> trace;  ///< is told of each iteration

  /// Whether a step is a fixed amount of work, whatever comes of it.
  bool is_fixed_work() const {
    return method == Method::vbd || (method == Method::learned && learned.queries);
  }
};

/// The frames for which an NPZ keeps the stress and strain of every tet.
enum class ElementFrames : std::uint8_t { last, all, none };

struct RunOptions {
  int steps = 1;
  int save_every = 1;
  bool stop_when_unconverged = false;
  ElementFrames element_frames = ElementFrames::last;
};

}  // namespace lissom
