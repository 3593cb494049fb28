// The extension `lissom._core`. It only carries values across; python/lissom makes an interface of it, and
// _core.pyi there describes each name.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "lissom/io/scene/document.hpp"
#include "lissom/model/scene.hpp"

namespace lissom::python {

namespace nb = nanobind;

void bind_interrupts(nb::module_& module);
void bind_scenes(nb::module_& module);
void bind_meshes(nb::module_& module);
void bind_runs(nb::module_& module);
void bind_simulations(nb::module_& module);
void bind_gradients(nb::module_& module);
void bind_tables(nb::module_& module);
void bind_rollouts(nb::module_& module);

/// A scene, and the checked document that it was built from. It never changes, so threads may share it.
struct Loaded {
  Scene scene;
  scene::Node root;
};

using Doubles = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;
using Points = nb::ndarray<const double, nb::shape<-1, 3>, nb::c_contig, nb::device::cpu>;
using Indices = nb::ndarray<const Index, nb::c_contig, nb::device::cpu>;

/// A NumPy array over memory that `owner` keeps alive. It is read-only if the numbers are const.
template <class Number>
nb::object array_over(Number* data, std::span<const std::size_t> shape, std::shared_ptr<const void> owner) {
  using Owner = std::shared_ptr<const void>;
  const nb::capsule keeper(new Owner(std::move(owner)),
                           [](void* kept) noexcept { delete static_cast<Owner*>(kept); });
  return nb::cast(nb::ndarray<nb::numpy, Number>(data, shape.size(), shape.data(), keeper));
}

/// A read-only view of items that are one number each, or else a row of them.
template <class Number, class Item>
nb::object view_of(const std::vector<Item>& items, std::shared_ptr<const void> owner) {
  const std::array shape{items.size(), sizeof(Item) / sizeof(Number)};  // NOLINT(bugprone-sizeof-expression)
  return array_over(reinterpret_cast<const Number*>(items.data()),
                    std::span(shape).first(shape[1] > 1 ? 2 : 1), std::move(owner));
}

/// Likewise, an array that takes the items over.
template <class Number = double, class Item>
nb::object array_of(std::vector<Item> items) {
  const auto kept = std::make_shared<const std::vector<Item>>(std::move(items));
  return view_of<Number>(*kept, kept);
}

/// The way back: a copy of a contiguous array's numbers, as whole items.
template <class Item>
std::vector<Item> items_of(const auto& array) {
  const auto* const first = reinterpret_cast<const Item*>(array.data());
  const std::size_t count = array.nbytes() / sizeof(Item);
  return {first, first + count};
}

inline Field field_of(const Points& points) { return items_of<Vec3>(points); }

/// A file's name, which messages quote, need not be UTF-8.
nb::str text_of(std::string_view text);
std::filesystem::path path_of(const nb::bytes& name);

nb::list texts_of(const Notes& notes);
/// Each as a tuple of its members.
nb::list list_of(std::span<const Warning> warnings);

template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

}  // namespace lissom::python
