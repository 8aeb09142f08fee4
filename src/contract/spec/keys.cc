// Every key that a contract can have.
#include "contract/spec/keys.h"

#include <algorithm>

#include "api/option_scope.h"
#include "core/options.h"

namespace cleave {
namespace {

using enum Key::Kind;

Key needed(Key key) {
  key.required = true;
  return key;
}

Key choice(std::string name, std::string_view choices, std::string_view help) {
  return {.name = std::move(name), .kind = kChoice, .help = help, .choices = choices};
}

Key list_of(std::string name, Key item, std::string_view help) {
  return {.name = std::move(name), .kind = kList, .help = help, .children = {std::move(item)}};
}

Key names(std::string name, std::string_view help) {
  return list_of(std::move(name), {.kind = kName}, help);
}

Key map_of(std::string name, std::string_view help, std::vector<Key> keys) {
  return {.name = std::move(name), .kind = kMap, .help = help, .children = std::move(keys)};
}

// The key for an option of the command line, under its own name or `name`.
Key option_key(std::string_view option, std::string name = {}) {
  const OptionSpec& spec = *std::ranges::find(option_specs(), option, &OptionSpec::name);
  if (name.empty()) name = spec.name;
  std::ranges::replace(name, '-', '_');
  switch (spec.kind) {
    case OptionKind::kFlag:
      return {name, kFlag, spec.help};
    case OptionKind::kCount:
      return {name, kCount, spec.help};
    case OptionKind::kChoice:
      return choice(name, spec.value_name, spec.help);
    case OptionKind::kNames:
    case OptionKind::kRepeated:
      return names(name, spec.help);
    default:
      return {name, kName, spec.help};
  }
}

// clang-format off
Key format_key() {
  Key format = map_of("format", "How the feed is read. What is not given is sniffed.", {
    choice("type", "csv|jsonl|json|log|framed", "The same as `from`; json stands for jsonl."),
    {"header", kFlag, "Whether the first row holds the column names."},
    option_key("quote", "quote_char"),
    option_key("escape", "escape_char"),
    {"multiline", kFlag, "Accepted for Spark's sake: a quoted field may always hold line breaks."},
  });
  for (const OptionSpec& spec : option_specs()) {
    if (in_scope(spec, OptionScope::kReading)) format.children.push_back(option_key(spec.name));
  }
  return format;
}

Key column_key() {
  return map_of("", "One column of the feed.", {
    needed({"name", kName, "Its name in the table and in the other keys, and by default in the feed."}),
    names("from", "Its other names in the feed, such as 'Order No.'."),
    {"optional", kFlag, "If true, a file may lack the column, which is then null in its rows."},
    {"type", kName, "By its Spark name, such as long, decimal(12,2) or timestamp. Default: string."},
    {"nullable", kFlag, "If false, a record with a null here is rejected."},
    {"format", kName, "How a date or timestamp is spelled, as in Spark or strptime."},
    {"sensitive", kFlag, "If true, its text reaches no reject, sample, report, alert or log."},
    names("null", "Texts that stand for null in this column."),
    {"description", kText, "For people."},
    list_of("cleaning_rules", map_of("", "One step of cleaning.", {
      needed(choice("type", "trim|replace|empty_to_null|default|upper|lower", "What the step does.")),
      {"pattern", kText, "For replace: an RE2 pattern, every match of which is replaced."},
      {"replacement", kText, "For replace: the new text, with $1 for a group. Default: nothing."},
      {"value", kText, "For default: the text that takes the place of null."},
    }), "Applied in order, before the type conversion."),
  });
}

Key rule_key() {
  const Key column = needed({"column", kName, "The column to check."});
  return map_of("", "One rule, of one kind.", {
    {"name", kName, "What the record and the report call it."},
    {"description", kText, "For people."},
    {"threshold", kShare, "The share of rows that must pass. Default: 1."},
    choice("severity", "error|warning", "An error refuses the load; a warning does not. Default: error."),
    {"expression", kText, "SQL that must be true of a row. Null fails."},
    names("complete", "Columns that must not be null."),
    names("unique", "Columns whose values together must not repeat."),
    choice("scope", "run|table", "For unique: whether a key may come again in a later run. Without it, such a run is refused."),
    map_of("range", "Bounds on a column's values, which are included.", {
      column, {"min", kText, "The least value."}, {"max", kText, "The greatest value."}}),
    map_of("allowed", "The values that a column may have.", {
      column, needed(list_of("values", {}, "The values."))}),
    map_of("pattern", "A pattern that the whole of each value must match.", {
      column, needed({"regex", kText, "An RE2 pattern."})}),
    map_of("row_count", "Bounds on the number of rows loaded.", {
      {"min", kCount, "The fewest rows."}, {"max", kCount, "The most rows."}}),
    map_of("change", "Bounds on the difference from the previous load.", {
      {"max_drop", kShare, "By what share the number of rows may fall."},
      {"max_growth", kRatio, "By what share the number of rows may grow; 1 lets it double."},
      {"max_null_rate_rise", kShare, "By how much any column's share of nulls may rise."}}),
  });
}

Key lookup_key() {
  Key format = format_key();
  format.help = "How a file is read. What is not given is sniffed.";
  return map_of("", "One file or table that maps keys to more columns.", {
    needed({"from", kName, "A file or a published table, relative to the contract, or mysql://user@host:port/database/table."}),
    needed({"key", kDictionary, "For each of our columns, the lookup's column that must equal it.", {Key{.kind = kName}}}),
    needed(names("take", "The lookup's columns to add.")),
    {"rename", kDictionary, "Our names for some of those, as in `store_name: name`.", {Key{.kind = kName}}},
    format,
  });
}

Key monitoring_key() {
  return map_of("monitoring", "Who hears of a run.", {
    {"metrics", kText, "A file for Prometheus's textfile collector, or a Pushgateway's URL."},
    {"lineage", kText, "A file or URL for OpenLineage events."},
    {"lineage_namespace", kName, "The job's namespace in those events. Default: cleave."},
    {"lineage_api_key", kText, "A bearer token for the lineage URL."},
    list_of("webhooks", map_of("", "One receiver of alerts.", {
      needed({"url", kText, "Where to post the alert."}),
      choice("format", "json|slack|wecom", "What the receiver expects. Default: json."),
      choice("when", "failure|warning|always", "The least that is worth an alert. Default: warning."),
    }), "Receivers of alerts."),
  });
}

Key kafka_key() {
  return map_of("kafka", "How a Kafka topic in source_path is read.", {
    {"properties", kDictionary, "librdkafka's, such as security.protocol and sasl.password.", {Key{}}},
    {"start", kName, "Where the first load begins: earliest, latest or a time such as 2024-03-01T08:00:00Z. Default: earliest."},
    {"batch_size", kName, "The most that one commit takes. Default: 128MB."},
    {"interval", kName, "How often --follow looks for new messages. Default: 10s."},
    {"timeout", kName, "How long the brokers may be silent. Default: 30s."},
    choice("on_gap", "stop|skip", "What to do if messages were lost before they were loaded. Default: stop."),
  });
}

}  // namespace

Key contract_keys() {
  return map_of("", "How cleave reads, cleans, checks and publishes one feed.", {
    {"source_id", kName, "The feed's name. Default: the name of the contract's file."},
    {"description", kText, "For people."},
    names("source_path", "Files, globs or folders, relative to the contract, or kafka://HOST:PORT/TOPIC."),
    kafka_key(),
    map_of("sidecar", "The file beside each input that states its size, checksum or row count.", {
      {"suffix", kName, "One more ending of such files, besides .md5, .sha256, .ctl and the like."},
      {"required", kFlag, "Refuse an input that has none."},
    }),
    choice("on_changed", "refuse|append|replace", "What a loaded file means that has changed: an error, a reused name or a correction."),
    choice("on_overlap", "refuse|skip|load", "What to do with a new file that shares its start, or all, with another. Default: refuse; skip for logs; load if `derive` reads _source_file."),
    choice("on_bad_file", "refuse|hold", "Whether one bad file refuses the run, or is held back while the others are published. Default: refuse."),
    map_of("ready", "When a file counts as finished.", {
      {"marker", kName, "The ending of a file that must stand beside each input, such as .ok, or the name of one in its folder, such as _SUCCESS."},
      {"quiet_for", kName, "How long a file whose last record has no end must have stayed unchanged. Default: 5s."},
    }),
    map_of("trailer", "The last line of each file, which is no record.", {
      needed({"pattern", kName, "An RE2 pattern for the whole line. A group named rows is the count of records; any other named group is the sum of that column."}),
    }),
    format_key(),
    list_of("schema", column_key(), "Every column of the feed. Without it, they are inferred."),
    choice("extra_columns", "refuse|keep|drop|gather", "What to do with columns that the schema lacks."),
    list_of("lookup", lookup_key(), "Columns to fetch by key, in order and before `derive`."),
    {"derive", kDictionary, "New columns, each from a SQL expression.", {Key{}}},
    {"filter", kText, "SQL that is true of the rows to keep."},
    names("deduplicate", "Keep only the first row with each value of these columns."),
    choice("deduplicate_scope", "run|table", "Whether a row whose key the table has is left out too. Without it, a run with such a row is refused."),
    names("drop", "Columns to leave out of the table, after the rules have seen them."),
    list_of("quality_rules", rule_key(), "Checks over all the rows of a load."),
    map_of("gates", "Bounds on the load as a whole.", {
      {"min_loaded", kShare, "The share of records that must not be rejected. Default: 1."},
      {"max_null_rate", kDictionary, "For each column, the share that may be null.", {Key{.kind = kShare}}},
    }),
    map_of("target", "The table.", {
      {"path", kName, "Its folder, relative to the contract, or a URL. Default: warehouse/<database>.db/<table>."},
      {"database", kName, "Default: default."},
      {"table", kName, "Default: the source_id."},
      {"metastore", kName, "The Hive Metastore to register it in: thrift://host:9083, or auto for the one in hive-site.xml. Needs database and table."},
      choice("storage_format", "parquet|orc|delta", "Default: parquet."),
      option_key("compression"),
      {"old_readers", kFlag, "Write files that Hive 3.1 and Spark 3.1 can read, or refuse with the reason. Default: true if database and table are both given."},
      names("partition_by", "The columns that name its folders."),
      choice("mode", "append|overwrite|overwrite_partitions|merge", "Default: append."),
      names("key", "For merge: the columns that identify a row."),
      names("latest_by", "For merge: the record with the greatest value wins. On a tie or without it, the later record."),
      {"delete_when", kText, "For merge: SQL that is true of a record that deletes its key."},
      option_key("provenance"),
    }),
    map_of("limits", "What a run may use before it is stopped.", {
      option_key("memory"),
      option_key("threads"),
      {"time", kName, "How long it may take, such as 90s, 15m or 2h."},
    }),
    monitoring_key(),
  });
}
// clang-format on

}  // namespace cleave
