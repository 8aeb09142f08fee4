#include <array>

#include "api/option_scope.h"
#include "core/error.h"
#include "native/bridge.h"

namespace cleave::python {

// Each is defined in the file of its name.
void bind_contracts(nb::module_& module);
void bind_jobs(nb::module_& module);
void bind_logs(nb::module_& module);
void bind_tables(nb::module_& module);

namespace {

// In the order of their enums.
constexpr std::array kErrorClasses{"DataError", "IoError", "UsageError", "RefusedError", "Error"};
constexpr std::array kOptionKinds{"flag",  "text", "choice", "bytes",   "character",
                                  "count", "size", "names",  "repeated"};

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    set_python_error(kErrorClasses.at(static_cast<std::size_t>(error.kind())), error);
  }
}

nb::list list_options() {
  nb::list specs;
  for (const OptionSpec& spec : option_specs()) {
    specs.append(nb::make_tuple(
        to_str(spec.group), to_str(spec.name), kOptionKinds.at(static_cast<std::size_t>(spec.kind)),
        to_str(spec.value_name), to_str(spec.help), in_scope(spec, OptionScope::kReading),
        in_scope(spec, OptionScope::kWriting)));
  }
  return specs;
}

}  // namespace

NB_MODULE(_native, module) {
  nb::set_leak_warnings(false);  // An unfinished scan may well outlive the interpreter.
  nb::register_exception_translator(translate_error);
  module.attr("version") = CLEAVE_VERSION;
  module.def("option_specs", list_options);
  bind_bridge(module);
  bind_contracts(module);
  bind_jobs(module);
  bind_logs(module);
  bind_tables(module);
}

}  // namespace cleave::python
