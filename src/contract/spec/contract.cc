#include "contract/spec/contract.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "column/letter_case.h"
#include "column/reading.h"
#include "contract/hive/catalog.h"
#include "contract/rows/schema_adapter.h"
#include "contract/spec/cleaning.h"
#include "contract/spec/keys.h"
#include "contract/spec/trailer.h"
#include "core/digest.h"
#include "core/small_file.h"
#include "core/strings.h"
#include "report/http.h"
#include "types/time_format.h"
#include "types/types.h"

namespace cleave {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestContract = 16 << 20;

// Runs `work`, and gives a usage error of its the place of `setting`.
template <typename Work>
void at_setting(const Setting& setting, const Work& work) {
  try {
    work();
  } catch (const Error& fault) {
    setting.refuse(fault.what());
  }
}

// Choices are declared in the order of their enumeration.
template <typename Enum>
Enum chosen(const Setting& setting, std::initializer_list<std::string_view> choices,
            Enum absent = {}) {
  if (!setting) return absent;
  return static_cast<Enum>(std::ranges::find(choices, setting.text) - choices.begin());
}

class DocumentLoader {
 public:
  DocumentLoader(const ContractSource& source, Secrets& secrets, const Control* control)
      : request_{.control = control} {
    for (const std::string& header : source.headers) {
      request_.headers.push_back(secrets.substitute(header));
    }
  }

  Setting load(const std::string& location) {
    const bool is_url = is_http_url(location);
    request_.url = location;
    const std::string text = is_url
                                 ? http_call(request_)
                                 : read_small_file(location, kLargestContract, ErrorKind::kUsage);
    digest_.add(text);
    Setting document = parse_yaml(text, is_url ? url_origin(location) : location);
    if (document.kind == Setting::Kind::kMap) return document;
    document.refuse(is_url && document.kind == Setting::Kind::kList
                        ? "the reply is a list, not a contract; end a Consul key's URL in ?raw"
                        : "this is not a contract, which has keys such as `source_path:`");
  }

  Setting assign(const std::string& assignment) {
    digest_.add("\n" + assignment);
    return parse_assignment(assignment);
  }

  [[nodiscard]] std::string hash() const { return digest_.labelled(); }

 private:
  HttpRequest request_;
  Digest digest_{Digest::kSha256};
};

// A folder's own name must not act as a glob.
std::string resolve(const fs::path& folder, const std::string& path, bool is_glob = false) {
  if (path.empty() || path == "-" || path.find("://") != std::string::npos) return path;
  std::string base = folder.string();
  if (is_glob && !fs::exists(folder / path)) RE2::GlobalReplace(&base, R"([*?\[{\\])", R"(\\\0)");
  return (fs::path(base) / path).string();
}

void set_option(Options& options, std::string_view name, const Setting& setting) {
  if (!setting) return;
  at_setting(setting, [&] {
    if (setting.kind == Setting::Kind::kScalar) options.set(name, setting.text);
    for (const Setting& item : setting.children) options.set(name, item.text);
  });
}

void add_format(Contract& contract, const fs::path& folder) {
  const Setting& format = contract.settings["format"];
  Options& options = contract.reading;
  for (const Setting& entry : format.children) {
    std::string_view name = entry.key;
    if (name == "type") name = "from";
    if (name.ends_with("_char")) name.remove_suffix(std::string_view("_char").size());
    if (name == "header") name = "header_rows";
    if (name != entry.key && format[name]) {
      entry.refuse(fmt::format("'{}' says the same; give only one", name));
    }
    if (entry && entry.key == "header") {
      options.in.header_rows = entry.flag_or(true) ? 1 : 0;
    } else if (name == "from" && entry.text == "json") {
      options.from = "jsonl";
    } else if (name != "multiline") {
      set_option(options, name, entry);
    }
  }
  at_setting(format, [&] {
    options.in.over({}).validate();
    const ValueSettings checked = ValueSettings::from(options);
  });
  options.rejects = resolve(folder, options.rejects);
  options.repairs = resolve(folder, options.repairs);
}

ColumnRules parse_column(const Setting& entry) {
  ColumnRules column{.name = entry["name"].text,
                     .format = entry["format"].text,
                     .nullable = entry["nullable"].flag_or(true),
                     .cleaner = make_cleaner(entry["cleaning_rules"])};
  for (const Setting& text : entry["null"].children) {
    column.nulls.push_back(unescape_option(text.text));
  }
  at_setting(entry["type"], [&] { column.type = parse_type(entry["type"].text_or("string")); });
  const arrow::Type::type type = column.type->id();
  if (entry["format"] && type != arrow::Type::DATE32 && type != arrow::Type::TIMESTAMP) {
    entry["format"].refuse("only a date or a timestamp has a format");
  }
  if (entry["format"])
    at_setting(entry["format"], [&] { const TimeFormat checked(column.format); });
  return column;
}

// Spark, Hive and SQL all take `id` and `ID` for one name.
void require_new_name(const Setting& setting, const std::string& name,
                      std::set<std::string>& names) {
  if (name.empty()) setting.refuse("a column needs a name");
  if (name == kSourceFileColumn || name == kSourceLineColumn) {
    setting.refuse(fmt::format("the name '{}' is cleave's own", name));
  }
  if (!names.insert(lower_case(name)).second) {
    setting.refuse(fmt::format("the column '{}' is given twice; case does not tell names apart",
                               visible(name)));
  }
}

void add_columns(Contract& contract) {
  const Setting& settings = contract.settings;
  if (settings["schema"] && settings["format"]["schema"]) {
    settings["format"]["schema"].refuse("the contract has a `schema` of its own; give only one");
  }
  std::set<std::string> names;
  for (const Setting& entry : settings["schema"].children) {
    require_new_name(entry, entry["name"].text, names);
    contract.columns.push_back(parse_column(entry));
  }
  // What is gathered is first kept; see `Fitting`.
  contract.extra_columns =
      contract.columns.empty() || settings["extra_columns"].text == "gather"
          ? ExtraColumns::kKeep
          : chosen<ExtraColumns>(settings["extra_columns"], {"refuse", "keep", "drop"});

  names.clear();
  for (const Setting& entry : settings["derive"].children) {
    require_new_name(entry, entry.key, names);
    contract.program.derive.push_back({entry.key, entry.text, entry.origin()});
  }
  if (const Setting& filter = settings["filter"]; !filter.text.empty()) {
    contract.program.filter = {"filter", filter.text, filter.origin()};
  }
  for (const Setting* list : {&settings["deduplicate"], &settings["target"]["partition_by"]}) {
    std::ranges::copy(list->children, std::back_inserter(contract.column_uses));
  }
  for (Setting gate : settings["gates"]["max_null_rate"].children) {
    gate.text = gate.key;
    contract.column_uses.push_back(std::move(gate));
  }
}

std::string folder_name(const Setting& setting, std::string_view absent, const Setting& whole) {
  std::string name = setting.text_or(absent);
  if (name.empty() || name.starts_with('.') || name.find('/') != std::string::npos) {
    (setting ? setting : whole)
        .refuse(fmt::format("'{}' cannot name a table's folder; give target.table or target.path",
                            visible(name)));
  }
  return name;
}

void add_inbox(Contract& contract) {
  const Setting& settings = contract.settings;
  InboxPolicy& inbox = contract.inbox;
  inbox.on_changed = chosen<OnChanged>(settings["on_changed"], {"refuse", "append", "replace"});
  if (const Setting& overlap = settings["on_overlap"]) {
    inbox.on_overlap = chosen<OnOverlap>(overlap, {"refuse", "skip", "load"});
  }
  inbox.derives_from_name =
      std::ranges::any_of(settings["derive"].children, [](const Setting& derived) {
        return lower_case(derived.text).find(kSourceFileColumn) != std::string::npos;
      });
  inbox.holds_bad_files = settings["on_bad_file"].text == "hold";
  inbox.marker = settings["ready"]["marker"].text;
  inbox.quiet_for = time_of(settings["ready"]["quiet_for"], true).value_or(inbox.quiet_for);
}

// The share of earlier rows that a correction or an overwritten partition may drop.
double allowed_drop(const std::vector<Rule>& rules) {
  double share = 0.5;
  for (const Rule& rule : rules) {
    if (rule.kind == Rule::Kind::kRowCount && rule.terms["min"].number_or(1) == 0) share = 1;
    if (rule.kind == Rule::Kind::kChange)
      share = std::max(share, rule.terms["max_drop"].number_or(0));
  }
  return share;
}

void add_target(Contract& contract, const fs::path& folder) {
  const Setting& settings = contract.settings;
  const Setting& target = settings["target"];
  contract.table_path = resolve(
      folder,
      !target["path"].text.empty()
          ? target["path"].text
          : fmt::format("warehouse/{}.db/{}", folder_name(target["database"], "default", settings),
                        folder_name(target["table"], contract.source_id, settings)));
  LoadPlan& plan = contract.plan;
  plan.mode = chosen<LoadMode>(target["mode"], {"append", "overwrite", "overwrite_partitions"});
  plan.options.to = target["storage_format"].text_or("parquet");
  plan.options.compression = target["compression"].text;
  plan.options.keeps_wall_clocks = !target["old_readers"];
  plan.options.partition_by = target["partition_by"].texts();
  plan.options.provenance = target["provenance"].flag_or(contract.reading.provenance);
  plan.max_drop = allowed_drop(contract.rules);
  plan.separate_inputs =
      plan.mode == LoadMode::kAppend && contract.inbox.on_changed == OnChanged::kReplace;
  if (plan.mode == LoadMode::kOverwritePartitions && plan.options.partition_by.empty()) {
    target["mode"].refuse("overwrite_partitions needs target.partition_by");
  }
  require_atomic_target(contract);
}

void add_limits(Contract& contract) {
  const Setting& limits = contract.settings["limits"];
  set_option(contract.reading, "memory", limits["memory"]);
  set_option(contract.reading, "threads", limits["threads"]);
  contract.time_limit = time_of(limits["time"]);
}

void add_monitoring(Contract& contract, const fs::path& folder) {
  const Setting& settings = contract.settings["monitoring"];
  Monitoring& monitoring = contract.monitoring;
  monitoring.metrics = resolve(folder, settings["metrics"].text);
  monitoring.lineage = resolve(folder, settings["lineage"].text);
  monitoring.lineage_namespace = settings["lineage_namespace"].text_or("cleave");
  monitoring.lineage_api_key = settings["lineage_api_key"].text;
  for (const Setting& hook : settings["webhooks"].children) {
    if (!is_http_url(hook["url"].text)) hook["url"].refuse("this takes an http or https URL");
    monitoring.webhooks.push_back(
        {hook["url"].text, chosen<AlertFormat>(hook["format"], {"json", "slack", "wecom"}),
         chosen(hook["when"], {"failure", "warning", "always"}, AlertLevel::kWarning)});
  }
}

// Of a limit on memory, the reader and the writer each plan with a third; keys and SQL get the
// rest.
constexpr std::uint64_t kMemoryShares = 3;

Options with_resources(Options options, const Options& limits) {
  options.threads = limits.threads;
  if (limits.memory) options.memory = *limits.memory / kMemoryShares;
  return options;
}

void interpret(Contract& contract, const fs::path& folder) {
  add_inbox(contract);
  add_format(contract, folder);
  add_columns(contract);
  add_trailer(contract);
  add_rules(contract);
  add_target(contract, folder);
  add_limits(contract);
  add_monitoring(contract, folder);
}

void fill(Contract& contract, const ContractSource& source, const Control* control) {
  Setting& settings = contract.settings;
  DocumentLoader loader(source, contract.secrets, control);
  settings = loader.load(source.location);
  for (const std::string& location : source.overrides) lay_over(settings, loader.load(location));
  for (const std::string& text : source.settings) lay_over(settings, loader.assign(text));
  contract.hash = loader.hash();
  conform(settings, contract_keys(), contract.secrets);

  const fs::path file = is_http_url(source.location) ? "" : source.location;
  const fs::path folder = file.parent_path();
  contract.source_id =
      settings["source_id"].text_or(settings["target"]["table"].text_or(file.stem().string()));
  if (contract.source_id.empty()) settings.refuse("the key 'source_id' is missing");
  for (const Setting& path : settings["source_path"].children) {
    contract.sources.push_back(resolve(folder, path.text, true));
  }
  interpret(contract, folder);
}

}  // namespace

Contract load_contract(const ContractSource& source, const Control* control) {
  Contract contract;
  try {
    fill(contract, source, control);
  } catch (const Error& fault) {
    throw Error(fault.kind(), contract.secrets.hide(fault.what()), fault.place());
  }
  return contract;
}

Contract contract_from(Setting settings) {
  Contract contract{.settings = std::move(settings), .source_id = "task"};
  interpret(contract, {});
  return contract;
}

ReadJob read_job(const Contract& contract, RecordLog& rejects, RecordLog& repairs,
                 Control& control) {
  ReadJob job{.options = with_resources(contract.reading, contract.reading),
              .columns = contract.columns,
              .rejects = &rejects,
              .repairs = &repairs,
              .control = &control};
  expect_settled_columns(contract, job);
  std::set<std::string> known;
  for (const ColumnRules& column : contract.columns) known.insert(column.name);
  for (const TableColumn& column : contract.table_columns) known.insert(column.name);
  job.rename = [known](const Input& /*input*/, Layout& layout) {
    tell_names_apart(layout.names, known);
  };
  job.options.provenance = true;
  if (job.options.columns.empty() && contract.extra_columns != ExtraColumns::kKeep) {
    for (const ColumnRules& column : job.columns) job.options.columns.push_back(column.name);
  }
  return job;
}

void tell_names_apart(std::vector<std::string>& names, const std::set<std::string>& stay) {
  std::set<std::string> all;
  std::set<std::string> seen;
  for (const std::string& name : names) {
    all.insert(caseless(name));
    if (stay.contains(name)) seen.insert(caseless(name));
  }
  for (std::string& name : names) {
    if (stay.contains(name) || seen.insert(caseless(name)).second) continue;
    const std::string stem = name;
    for (int number = 2; !all.insert(caseless(name)).second; ++number) {
      name = fmt::format("{}_{}", stem, number);
    }
  }
}

LoadPlan storing_plan(const Contract& contract) {
  LoadPlan plan = contract.plan;
  plan.options = with_resources(plan.options, contract.reading);
  return plan;
}

}  // namespace cleave
