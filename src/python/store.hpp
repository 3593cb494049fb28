#pragma once

#include "lissom/io/result/result_writer.hpp"
#include "python/module.hpp"

namespace lissom::python {

/// The frames of a run, from which the arrays of its result are made on request. One thread at a time.
class Store {
 public:
  /// The read-outs are those of `live`, which is the scene itself unless a control loop changes a copy.
  Store(std::shared_ptr<const Loaded> loaded, const Scene& live, bool has_all_vertices,
        bool may_go_back = false);

  ResultWriter writer;
  Outcome outcome;

  /// For each array, its name, NumPy's name of its type, and its shape.
  nb::list contents();

  /// The bytes of each of these arrays, by name.
  nb::dict read(const nb::list& names);

 private:
  void visit(ArrayUser use);

  std::shared_ptr<const Loaded> loaded_;
  ArrayUser use_;
};

}  // namespace lissom::python
