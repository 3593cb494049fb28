#include "lissom/io/scene/hints.hpp"

#include <fmt/format.h>

#include <array>
#include <numeric>

namespace lissom::scene {
namespace {

/// What other programs call our keys, in the form that `bare` gives.
constexpr auto synonyms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"gravity", "body_force"},
    {"g", "body_force"},
    {"friction", "friction_mu"},
    {"e", "young"},
    {"youngs", "young"},
    {"youngsmodulus", "young"},
    {"youngmodulus", "young"},
    {"modulus", "young"},
    {"nu", "poisson"},
    {"poissonratio", "poisson"},
    {"poissonsratio", "poisson"},
    {"rho", "density"},
    {"lambda", "lam"},
    {"shearmodulus", "mu"},
    {"bulk", "bulk_modulus"},
    {"k", "bulk_modulus"},
    {"viscosity", "damping"},
    {"timestep", "dt"},
    {"iterations", "num_iterations"},
    {"tol", "tolerance"},
    {"numsteps", "steps"},
    {"frames", "steps"},
    {"file", "path"},
    {"filename", "path"},
    {"fixtures", "dirichlet"},
    {"constraints", "dirichlet"},
    {"boundaryconditions", "dirichlet"},
    {"position", "translate"},
    {"translation", "translate"},
    {"rotation", "rotate"},
    {"angle", "degrees"},
    {"displacement", "components"},
    {"type", "kind"},
    {"body", "bodies"},
    {"forces", "loads"},
    {"out", "output"},
    {"spin", "angular_velocity"},
    {"omega", "angular_velocity"},
    {"com", "center_of_mass"},
    {"centreofmass", "center_of_mass"},
    {"yield", "yield_stress"},
    {"yieldstrength", "yield_stress"},
    {"gauge", "thickness"},
    {"rigidity", "bending"},
    {"bendingstiffness", "bending"},
    {"effort", "max_force"},
});

/// In lower case and without separators, so that `dhat`, `dHat` and `d-hat` are all `d_hat`.
std::string bare(std::string_view word) {
  std::string result = lower_case(word.substr(0, 100));
  std::erase_if(result, [](char c) { return c == '_' || c == '-' || c == ' ' || c == '\''; });
  return result;
}

/// Levenshtein's.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replace = diagonal + std::size_t(letter != b[j - 1]);
      diagonal = row[j];
      row[j] = std::min({replace, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

const std::string& nearest(std::string_view word, const std::vector<std::string>& known) {
  return *std::ranges::min_element(
      known, {}, [&](const std::string& other) { return edit_distance(bare(word), bare(other)); });
}

bool means(std::string_view word, const Key& key) {
  const std::string plain = bare(word);
  return plain == bare(key.name) ||
         std::ranges::count(synonyms, std::pair<std::string_view, std::string_view>(plain, key.name)) > 0;
}

void find_elsewhere(std::string_view word, const Key& key, const std::string& prefix,
                    std::vector<std::string>& paths) {
  for (const Key& child : key.children) {
    const std::string path = prefix + (key.type == Key::Type::map ? child.name : "NAME");
    if (key.type == Key::Type::map && means(word, child)) paths.push_back(path);
    find_elsewhere(word, child, path + ".", paths);
  }
}

}  // namespace

std::string key_hint(std::string_view unknown, const Key& map) {
  std::vector<std::string> valid;
  for (const Key& key : map.children) {
    if (means(unknown, key)) return fmt::format("did you mean '{}'?", key.name);
    valid.push_back(key.name);
  }
  if (unknown.find_first_of(":=") != std::string::npos)
    return "write 'key: value', with a space after the colon";
  if (parse_number(unknown)) return "write decimals with a point, since a comma starts the next key";

  const std::string& close = nearest(unknown, valid);
  std::vector<std::string> paths;
  find_elsewhere(unknown, scene_keys(), "", paths);
  const bool is_typo = edit_distance(bare(unknown), bare(close)) <= (close.size() + 1) / 3;
  if (is_typo && paths.empty()) return fmt::format("did you mean '{}'?", close);
  const std::string here = fmt::format("the nearest valid key here is '{}'", close);
  if (paths.empty()) return fmt::format("{} (all of them: {})", here, listed(valid));
  std::ranges::stable_sort(paths, {}, [](const std::string& path) { return std::ranges::count(path, '.'); });
  paths.resize(std::min<std::size_t>(paths.size(), 3));
  return fmt::format("it belongs at another level, as {}; {}", listed(paths, "or"), here);
}

std::string no_such(std::string_view what, std::string_view name, const std::vector<std::string>& known) {
  const std::string problem = fmt::format("there is no {} {}", what, in_quotes(name));
  if (known.empty()) return problem + ", nor any other";
  if (known.size() == 1) return fmt::format("{}; the only one is {}", problem, in_quotes(known[0]));
  return fmt::format("{}; the nearest is {}, among {}", problem, in_quotes(nearest(name, known)),
                     listed(collected(known, in_quotes)));
}

}  // namespace lissom::scene
