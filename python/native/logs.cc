#include <nanobind/stl/optional.h>

#include "incidents/analysis.h"
#include "native/bridge.h"

namespace cleave::python {
namespace {

nb::tuple analyse_sources(nb::handle sources, nb::handle settings, nb::handle rules,
                          nb::handle window, std::optional<std::uint64_t> most_events,
                          std::optional<std::uint64_t> top, nb::handle paths) {
  Call call;
  std::string json;
  incidents::LogsJob job{.inputs = inputs_from(sources, call),
                         .options = options_from(settings),
                         .window = string_from(window),
                         .most_events = most_events,
                         .top = top,
                         .write_json = [&](std::string_view more) { json += more; },
                         .incidents_path = string_from(paths[0]),
                         .events_path = string_from(paths[1]),
                         .report_path = string_from(paths[2]),
                         .control = &call.control};
  for (const nb::handle source : sources) {
    if (source[1].is_none()) job.locations.push_back(string_from(source[0]));
  }
  if (job.locations.size() < nb::len(sources)) job.locations.clear();
  for (const nb::handle path : rules) job.rule_files.push_back(string_from(path));
  Summary summary;
  call.run([&] { summary = incidents::analyse_logs(job).summary; });
  return nb::make_tuple(to_str(json), to_dict(summary));
}

}  // namespace

void bind_logs(nb::module_& module) {
  module.def("logs", analyse_sources, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg().none(), nb::arg());
}

}  // namespace cleave::python
