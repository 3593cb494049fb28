// Tables of measurements.
#include <nanobind/stl/string_view.h>

#include "lissom/io/table/table.hpp"
#include "python/module.hpp"

namespace lissom::python {

void bind_tables(nb::module_& module) {
  using Column = TextTable::Column;
  module.def("unit_size", &table::size_of);
  nb::class_<Column>(module, "Column")
      .def_ro("index", &Column::index)
      .def_ro("label", &Column::label)
      .def_ro("heading", &Column::text)
      .def_ro("name", &Column::name)
      .def_ro("unit", &Column::unit)
      .def_ro("kind", &Column::kind)
      .def_ro("axis", &Column::axis)
      .def_ro("is_secondary", &Column::is_secondary);
  nb::class_<TextTable>(module, "Table")
      .def("__init__", [](TextTable* self, const nb::bytes& file) { new (self) TextTable(path_of(file)); })
      .def_prop_ro("file", [](const TextTable& self) { return text_of(self.file()); })
      .def_prop_ro("columns", &TextTable::columns)
      .def("find", &TextTable::find, nb::rv_policy::reference_internal)
      .def("notes", [](const TextTable& self) { return texts_of(self.notes()); })
      .def("note_reading", &TextTable::note_reading)
      .def("values", [](const TextTable& self, const Column& column, bool is_tared) {
        std::vector<long double> values = self.values(column);
        const long double origin = is_tared || column.is_clock ? values[0] : 0;
        for (long double& value : values) value -= origin;
        return array_of(std::vector<double>(values.begin(), values.end()));
      });
}

}  // namespace lissom::python
