// Tables of measurements.
#include "lissom/io/table/table.hpp"
#include "python/module.hpp"

namespace lissom::python {
namespace {

struct NotedTable {
  explicit NotedTable(const nb::bytes& file) : table(path_of(file), notes) {}

  Notes notes;
  TextTable table;
};

nb::object array_from(const std::vector<long double>& values, long double origin) {
  std::vector<double> rounded(values.size());
  std::ranges::transform(values, rounded.begin(), [=](long double value) { return double(value - origin); });
  return array_of(std::move(rounded));
}

}  // namespace

void bind_tables(nb::module_& module) {
  nb::class_<NotedTable>(module, "Table")
      .def(nb::init<const nb::bytes&>())
      .def("notes", [](const NotedTable& self) { return texts_of(self.notes); })
      .def("columns",
           [](const NotedTable& self) {
             nb::list list;
             for (const TextTable::Column& column : self.table.columns())
               list.append(nb::make_tuple(text_of(column.heading), text_of(column.below)));
             return list;
           })
      .def("numbers", [](const NotedTable& self,
                         std::size_t column) { return array_from(self.table.numbers(column), 0); })
      .def("clock_times", [](const NotedTable& self, std::size_t column) {
        const auto times = self.table.clock_times(column);
        return times ? array_from(*times, times->front()) : nb::none();
      });
}

}  // namespace lissom::python
