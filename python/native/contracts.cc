#include "contract/cluster/cluster.h"
#include "contract/run.h"
#include "contract/spec/keys.h"
#include "native/bridge.h"
#include "sql/query.h"
#include "table/hive/hive_table.h"

namespace cleave::python {
namespace {

std::vector<std::string> strings_from(nb::handle list) {
  std::vector<std::string> strings;
  for (const nb::handle item : list) strings.push_back(string_from(item));
  return strings;
}

nb::bytes bytes_of(std::string_view text) { return nb::bytes(text.data(), text.size()); }

nb::list bytes_list(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(bytes_of(text));
  return list;
}

/// Wraps a `cleave._engine.SparkCluster`.
class PythonCluster final : public Cluster {
 public:
  PythonCluster(nb::handle engine, Call& call) : engine_(engine), call_(call) {}

  SplitGoal goal() override {
    SplitGoal goal;
    ask([&] {
      const nb::object answer = engine_.attr("goal")();
      goal = {.most_bytes = nb::cast<std::uint64_t>(answer[1]),
              .least_bytes = nb::cast<std::uint64_t>(answer[2]),
              .parallelism = nb::cast<unsigned>(answer[0])};
    });
    return goal;
  }

  std::vector<std::string> run(const std::vector<std::string>& tasks) override {
    std::vector<std::string> results;
    ask([&] { results = strings_from(engine_.attr("run")(bytes_list(tasks), is_cancelled())); });
    return results;
  }

  std::vector<std::vector<std::string>> shuffle(
      const std::vector<std::vector<std::string>>& stages) override {
    std::vector<std::vector<std::string>> results;
    ask([&] {
      nb::list lists;
      for (const auto& tasks : stages) lists.append(bytes_list(tasks));
      const nb::object answers = engine_.attr("shuffle")(lists, is_cancelled());
      for (const nb::handle stage : answers) results.push_back(strings_from(stage));
    });
    return results;
  }

  CatalogEntry look_up(const std::string& name) override {
    CatalogEntry entry;
    ask([&] {
      const nb::object answer = engine_.attr("look_up")(to_str(name), to_str(kDefinitionProperty));
      entry = {nb::cast<bool>(answer[0]), nb::cast<bool>(answer[1]), string_from(answer[2]),
               string_from(answer[3])};
    });
    return entry;
  }

  void execute(const std::vector<std::string>& statements) override {
    for (const std::string& statement : statements) {
      ask([&] { engine_.attr("execute")(to_str(statement)); });
    }
  }

 private:
  nb::object is_cancelled() {
    return nb::cpp_function([this] { return call_.control.cancelled.load(); });
  }

  // An OSError from Spark fails the run, which records and reports it. Other exceptions cancel it.
  void ask(const std::function<void()>& question) {
    std::optional<std::string> failure;
    call_.in_python([&] {
      try {
        question();
      } catch (const nb::python_error& raised) {
        if (!raised.matches(PyExc_OSError)) throw;
        failure = nb::str(raised.value()).c_str();
      }
    });
    if (failure) throw Error(ErrorKind::kIo, *failure);
  }

  nb::handle engine_;
  Call& call_;
};

/// Wraps the two functions of a task in `cleave._shuffle`. Destroying it requires the GIL.
class PythonShuffle final : public Shuffle {
 public:
  PythonShuffle(nb::handle receive, nb::handle send, Call& call)
      : receive_(receive), send_(send), call_(call) {}

  void receive(const std::function<void(std::string_view)>& take) override {
    call_.in_python([&] { blocks_ = receive_(); });
    while (true) {
      std::string block;
      call_.in_python([&] { block = string_from(nb::builtins()["next"](blocks_, bytes_of(""))); });
      if (block.empty()) return;
      take(block);
    }
  }

  void send(std::size_t task, std::string_view block) override {
    call_.in_python([&] { send_(task, bytes_of(block)); });
  }

 private:
  nb::handle receive_;
  nb::handle send_;
  Call& call_;
  nb::object blocks_;
};

nb::bytes task_from_python(nb::handle task, unsigned threads, nb::handle receive, nb::handle send) {
  Call call;
  PythonShuffle shuffle(receive, send, call);
  std::string result;
  call.run(
      [&, order = string_from(task)] { result = run_task(order, threads, shuffle, call.control); });
  return bytes_of(result);
}

nb::tuple run_from_python(nb::handle contract, nb::handle inputs, nb::handle overrides,
                          nb::handle assignments, nb::handle headers, nb::handle settings,
                          bool dry_run, nb::handle report, nb::handle engine, nb::handle at_failure,
                          nb::handle at_batch, nb::handle corrected) {
  Call call;
  PythonCluster cluster(engine, call);
  const RunJob job{.contract = {string_from(contract), strings_from(overrides),
                                strings_from(assignments), strings_from(headers)},
                   .inputs = strings_from(inputs),
                   .options = options_from(settings),
                   .dry_run = dry_run,
                   .report = string_from(report),
                   .control = &call.control,
                   .cluster = engine.is_none() ? nullptr : &cluster,
                   .follow = !at_batch.is_none(),
                   .corrected = corrected.is_none() ? "" : string_from(corrected)};
  RunRecord record;
  std::string ended;
  const RunWatchers watchers{.end = [&](const RunRecord& last) {
    ended = json_text(last);
    if (!job.follow || !last.succeeded()) return;
    call.in_python([&] { at_batch(to_str(ended), to_str(last.describe())); });
  }};
  try {
    call.run([&] { record = run_contract(contract_for(job), job, watchers); });
  } catch (const Error&) {
    if (!ended.empty() && !at_failure.is_none()) at_failure(to_str(ended));
    throw;
  }
  return nb::make_tuple(to_str(ended), to_str(record.describe()));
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
  module.def("run", run_from_python, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none() = nb::none(),
             nb::arg().none() = nb::none(), nb::arg().none() = nb::none());
  module.def("run_task", task_from_python, nb::arg(), nb::arg(), nb::arg().none() = nb::none(),
             nb::arg().none() = nb::none());
  module.def("sql", query_from_python);
  module.def("contract_schema", [] { return to_str(contract_json_schema()); });
}

}  // namespace cleave::python
