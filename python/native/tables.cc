#include <nanobind/stl/optional.h>

#include "native/bridge.h"
#include "table/table.h"

namespace cleave::python {
namespace {

/// The JSON of what `action` returns for the table at `path`.
template <typename Action>
nb::str table_json(nb::handle path, Action action) {
  Call call;
  std::string json;
  call.run([&, folder = string_from(path)] {
    json = json_text(action(*open_existing_table(folder, &call.control)));
  });
  return to_str(json);
}

nb::list logged_lines(nb::handle path, std::optional<std::uint64_t> run, bool repairs) {
  Call call;
  std::vector<std::string> lines;
  call.run([&, folder = string_from(path)] {
    open_existing_table(folder, &call.control)
        ->read_log(repairs ? LogKind::kRepairs : LogKind::kRejects, run,
                   [&](std::uint64_t /*run*/, std::string_view line) { lines.emplace_back(line); });
  });
  nb::list list;
  for (const std::string& line : lines) list.append(to_str(line));
  return list;
}

}  // namespace

void bind_tables(nb::module_& module) {
  module.def("history", [](nb::handle path) {
    return table_json(path, [](Table& table) { return table.history(); });
  });
  module.def(
      "rollback",
      [](nb::handle path, std::optional<std::uint64_t> version) {
        return table_json(path, [&](Table& table) { return table.rollback(version); });
      },
      nb::arg(), nb::arg().none());
  module.def("verify", [](nb::handle path) {
    return table_json(path, [](Table& table) { return table.verify(); });
  });
  module.def("rejects", logged_lines, nb::arg(), nb::arg().none(), nb::arg());
  module.def("vacuum", [](nb::handle path, std::uint64_t keep, bool dry_run) {
    return table_json(path, [&](Table& table) { return table.vacuum({keep, dry_run}); });
  });
}

}  // namespace cleave::python
