// Films without bending, in every regime of the membrane law.
#pragma once

#include "lissom/energy/law_keys.hpp"
#include "lissom/geometry/sheet.hpp"
#include "support/models.hpp"

namespace lissom::testing {

/// 15 um of high-density polyethylene.
inline constexpr FilmMaterial polyethylene{
    .young = 0.8e9, .poisson = 0.45, .density = 950, .thickness = 15e-6, .bending = 0.0};

inline Model membrane(const Mesh& mesh, const FilmMaterial& film) {
  Model model;
  model.add_film("film", mesh, film);
  return model;
}

/// A sheet of squares of edge `cell`, shaken so that it is curved and no two triangles are alike.
inline Mesh rough_sheet(const std::array<Index, 2>& cells) {
  Mesh mesh = make_sheet({cell * cells[0], cell * cells[1]}, cells);
  mesh.vertices = Random(3).shaken(mesh.vertices, 0.15 * cell);
  return mesh;
}

struct NamedFilm {
  std::string name;
  FilmMaterial film;
};

/// Each with its bounds at strains of some percent, so that a shaken sheet has triangles on all sides of
/// them.
inline std::vector<NamedFilm> membrane_kinds() {
  const FilmMaterial thick{.young = 1e6, .poisson = 0.3, .density = 1000, .thickness = 0.015};
  std::vector<NamedFilm> kinds;
  const auto add = [&](const std::string& name, FilmMaterial film) {
    kinds.push_back({name, film});
    film.damping = 5e3;
    kinds.push_back({name + ", damped", film});
  };
  FilmMaterial film = thick;
  add("automatic", film);
  film.wrinkling = Wrinkling::never;
  add("never", film);
  film.wrinkling = Wrinkling::always;
  add("always", film);
  film.limiter = Limiter{.cap = 0.03, .softness = 0.01};
  add("capped", film);
  film.limiter->compress_cap = 0.02;
  add("capped twice", film);
  film.poisson = -0.4;
  add("capped twice, auxetic", film);
  return kinds;
}

inline FilmMaterial rubber_film(std::string_view law, const std::vector<double>& constants) {
  const Material rubber = material_with_keys(law_named(law), constants);
  return {.young = 3 * rubber.mu, .poisson = 0.5, .density = 1000, .thickness = 0.015, .rubber = rubber};
}

/// Each law, under each kind of floor. The Yeoh film softens and then stiffens.
inline std::vector<NamedFilm> rubber_kinds() {
  std::vector<NamedFilm> kinds;
  for (const auto& [law, constants] :
       {std::pair<std::string, std::vector<double>>{"mooney_rivlin", {1e5, 6e4}},
        {"yeoh", {2e5, -1.5e4, 2e3}},
        {"ogden", {4e5, 1.3, 3e3, 5, 1e4, -2}}}) {
    FilmMaterial film = rubber_film(law, constants);
    for (const Wrinkling wrinkling : {Wrinkling::automatic, Wrinkling::always, Wrinkling::never}) {
      film.wrinkling = wrinkling;
      film.damping = wrinkling == Wrinkling::automatic ? 5e3 : 0;
      kinds.push_back({law + ", wrinkling " + std::to_string(int(wrinkling)), film});
    }
  }
  return kinds;
}

}  // namespace lissom::testing
