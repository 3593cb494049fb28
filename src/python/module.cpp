#include "python/module.hpp"

#include "lissom/base/version.hpp"
#include "lissom/io/result/file.hpp"

namespace lissom::python {
namespace {

void raise(const char* type, const std::exception& error) {
  PyErr_SetObject(nb::module_::import_("lissom.errors").attr(type).ptr(), text_of(error.what()).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise("InputError", error);
  } catch (const RunError& error) {
    raise("RunError", error);
  } catch (const WriteError& error) {
    PyErr_SetObject(PyExc_OSError, text_of(error.what()).ptr());
  }
}

}  // namespace

nb::str text_of(std::string_view text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), Py_ssize_t(text.size()), "replace"));
}

std::filesystem::path path_of(const nb::bytes& name) { return std::string(name.c_str(), name.size()); }

nb::list texts_of(const Notes& notes) {
  nb::list list;
  for (const std::string& note : notes) list.append(text_of(note));
  return list;
}

nb::list list_of(std::span<const Warning> warnings) {
  nb::list list;
  for (const Warning& warning : warnings)
    list.append(nb::make_tuple(warning.kind, warning.time, text_of(warning.body), text_of(warning.message)));
  return list;
}

}  // namespace lissom::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace lissom::python;
  nb::set_leak_warnings(false);  // a traceback or a notebook may well hold a result until the end
  nb::register_exception_translator(translate);
  module.attr("version") = text_of(lissom::version());
  bind_interrupts(module);
  bind_scenes(module);
  bind_meshes(module);
  bind_runs(module);
  bind_simulations(module);
  bind_gradients(module);
  bind_tables(module);
  bind_rollouts(module);
}
