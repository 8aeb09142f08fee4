#include "contract/keys.h"
#include "contract/run.h"
#include "native/bridge.h"
#include "sql/query.h"

namespace cleave::python {
namespace {

std::vector<std::string> strings_from(nb::handle list) {
  std::vector<std::string> strings;
  for (const nb::handle item : list) strings.push_back(string_from(item));
  return strings;
}

nb::tuple run_from_python(nb::handle contract, nb::handle inputs, nb::handle overrides,
                          nb::handle assignments, nb::handle headers, nb::handle settings,
                          bool dry_run, nb::handle report) {
  Call call;
  const RunJob job{.contract = {string_from(contract), strings_from(overrides),
                                strings_from(assignments), strings_from(headers)},
                   .inputs = strings_from(inputs),
                   .options = options_from(settings),
                   .dry_run = dry_run,
                   .report = string_from(report),
                   .control = &call.control};
  RunRecord record;
  call.run([&] { record = run_contract(contract_for(job), job); });
  return nb::make_tuple(to_str(json_text(record)), to_str(record.describe()));
}

nb::tuple query_from_python(nb::handle query, nb::handle settings) {
  Call call;
  sql::QueryResult result;
  call.run([&, text = string_from(query), options = options_from(settings)] {
    result = sql::run_query(text, "", options, &call.control);
  });
  nb::list summaries;
  for (const sql::SourceSummary& source : result.sources) summaries.append(to_dict(source.summary));
  return nb::make_tuple(to_stream(std::move(result.table)), summaries);
}

}  // namespace

void bind_contracts(nb::module_& module) {
  module.def("run", run_from_python);
  module.def("sql", query_from_python);
  module.def("contract_schema", [] { return to_str(contract_json_schema()); });
}

}  // namespace cleave::python
