#include <fmt/format.h>

#include "core/arithmetic.h"
#include "core/strings.h"
#include "incidents/views.h"

namespace cleave::incidents {
namespace {

/// Appends the members of one object, from its opening brace to its closing one.
class JsonObject {
 public:
  explicit JsonObject(std::string& out) : out_(out) {}

  std::string& key(std::string_view name) {
    out_.append(std::exchange(is_empty_, false) ? "{\"" : ",\"").append(name);
    return out_ += "\":";
  }

  /// Empty text is null.
  JsonObject& text(std::string_view name, std::string_view value) {
    if (value.empty()) return raw(name, "null");
    append_json_string(key(name), value);
    return *this;
  }

  JsonObject& count(std::string_view name, std::uint64_t value) {
    const fmt::format_int digits(value);
    return raw(name, {digits.data(), digits.size()});
  }

  JsonObject& raw(std::string_view name, std::string_view json) {
    key(name) += json;
    return *this;
  }

  /// A list with an object for each of `items`, whose members `fill` adds.
  template <typename Items, typename Fill>
  JsonObject& list(std::string_view name, const Items& items, Fill fill) {
    key(name) += '[';
    for (const auto& item : items) {
      if (out_.back() != '[') out_ += ',';
      JsonObject object(out_);
      fill(object, item);
      object.close();
    }
    out_ += ']';
    return *this;
  }

  void close() { out_ += '}'; }

 private:
  std::string& out_;
  bool is_empty_ = true;
};

void add_event(JsonObject& object, const Event& event, bool is_utc) {
  object.text("timestamp", time_text(event.time, is_utc))
      .text("level", event.level)
      .text("source", event.source)
      .text("logger", event.logger)
      .text("thread", event.thread)
      .text("trace_id", event.trace_id)
      .text("file", event.file)
      .count("line", event.line);
  append_json_string(object.key("message"), event.message);
}

void add_incident(std::string& out, const Incident& incident, bool is_utc) {
  const auto fill = [&](JsonObject& object, const Event& event) {
    add_event(object, event, is_utc);
  };
  std::vector<Event> evidence = incident.precursors;
  if (incident.cause != nullptr) evidence.push_back(incident.error);
  JsonObject object(out);
  object.count("incident", incident.number);
  fill(object, incident.error);
  append_json_string(object.key("template"), incident.error_template);
  object.text("code", incident.error.code)
      .text("cause", incident.cause != nullptr ? std::string_view(incident.cause->name) : "")
      .list("evidence", evidence, fill)
      .list("events", incident.events, fill)
      .count("events_omitted", incident.events_omitted)
      .close();
}

auto ranked_as(std::string_view name) {
  return [name](JsonObject& object, const Ranked& ranked) {
    append_json_string(object.key(name), ranked.text);
    object.count("count", ranked.count);
  };
}

void add_durations(JsonObject& object, const Durations& durations) {
  object.text("column", durations.column)
      .text("unit", durations.unit)
      .count("count", durations.count);
  for (std::size_t at = 0; at < kPercentiles.size(); ++at) {
    object.raw(percentile_name(at), fmt::to_string(durations.percentiles[at]));
  }
}

}  // namespace

JsonWriter::JsonWriter(Write write, const Overview& overview)
    : write_(std::move(write)), is_utc_(overview.is_utc) {
  const Totals& totals = overview.totals;
  const Timeline& timeline = overview.timeline;
  const auto rate = [](const auto& counts) {
    return fmt::to_string(share_of(counts.errors, counts.records));
  };
  std::string out;
  JsonObject object(out);
  JsonObject(object.key("records"))
      .count("read", totals.records + overview.invalid)
      .count("valid", totals.records)
      .count("invalid", overview.invalid)
      .close();
  object.count("errors", totals.errors)
      .raw("error_rate", rate(totals))
      .raw("failed_requests",
           overview.failed_requests ? fmt::to_string(*overview.failed_requests) : "null")
      .list("top_errors", overview.top_errors, ranked_as("template"))
      .list("top_codes", overview.top_codes, ranked_as("code"))
      .list("durations", overview.durations, add_durations)
      .count("bucket_seconds", timeline.bucket_seconds)
      .list("timeline", timeline.buckets, [&](JsonObject& item, const Timeline::Bucket& bucket) {
        item.text("start", time_text(timeline.start_of(&bucket - timeline.buckets.data()), is_utc_))
            .count("records", bucket.records)
            .count("errors", bucket.errors)
            .raw("error_rate", rate(bucket));
      });
  write_(object.key("incidents") += '[');
}

std::function<void()> JsonWriter::take(std::span<const Incident> batch) {
  const std::shared_ptr<std::string> text = texts_.take();
  std::string& out = *text;
  out.clear();
  for (const Incident& incident : batch) {
    out += incident.number == 1 ? "\n" : ",\n";
    add_incident(out, incident, is_utc_);
  }
  return [this, text] { write_(*text); };
}

void JsonWriter::finish(const CauseSummary& summary) {
  std::string out;
  JsonObject(out)
      .list("causes", summary.causes(),
            [](JsonObject& object, const CauseSummary::Cause* cause) {
              object.text("cause", cause->rule->name).count("count", cause->count);
            })
      .close();
  write_("\n]," + out.substr(1) + "\n");
}

}  // namespace cleave::incidents
