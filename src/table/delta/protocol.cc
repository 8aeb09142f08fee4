// Protocol versions and table features.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "core/error.h"
#include "core/strings.h"
#include "table/delta/schema.h"
#include "table/delta/snapshot.h"

namespace cleave::delta {
namespace {

using Features = std::set<std::string>;

constexpr int kReaderWithFeatures = 3;
constexpr int kWriterWithFeatures = 7;
constexpr const char* kLocalTimestamps = "timestampNtz";

/// A feature that a writer version below 7 implies. It affects writers only once it is switched on.
struct LegacyFeature {
  const char* name;
  int writer_version;
  std::string_view property;    ///< The start of a key in the table's configuration.
  std::string_view column_key;  ///< The start of a key in a column's metadata.
};

constexpr std::array<LegacyFeature, 7> kLegacyFeatures{{
    {"appendOnly", 2, "delta.appendonly", ""},
    {"invariants", 2, "", "delta.invariants"},
    {"checkConstraints", 3, "delta.constraints.", ""},
    {"changeDataFeed", 4, "delta.enablechangedatafeed", ""},
    {"generatedColumns", 4, "", "delta.generationexpression"},
    {"columnMapping", 5, "delta.columnmapping.mode", ""},
    {"identityColumns", 6, "", "delta.identity."},
}};

Json member_of(const Json& object, const char* key) { return object.value(key, Json()); }

Features listed_in(const Json& protocol, const char* key) {
  const Json list = member_of(protocol, key);
  return list.is_null() ? Features() : list.get<Features>();
}

Features unknown_among(Features features) {
  features.erase(kLocalTimestamps);
  features.erase("vacuumProtocolCheck");
  for (const LegacyFeature& feature : kLegacyFeatures) features.erase(feature.name);
  return features;
}

void add_switched_on(const Json& settings, std::string_view LegacyFeature::* start,
                     Features& found) {
  for (const auto& [key, value] : settings.items()) {
    const std::string text = value.is_string() ? lower_case(value.get<std::string>()) : "";
    if ((text == "false" || text == "none") && !key.starts_with("delta.constraints.")) continue;
    for (const LegacyFeature& feature : kLegacyFeatures) {
      if (!(feature.*start).empty() && lower_case(key).starts_with(feature.*start)) {
        found.insert(feature.name);
      }
    }
  }
}

// Adds the features that a type, or any that is nested in it, uses.
void add_used_by(const Json& type, Features& found) {
  if (type == "timestamp_ntz") found.insert(kLocalTimestamps);
  if (!type.is_object()) return;
  for (const char* key : {"elementType", "keyType", "valueType"}) {
    add_used_by(member_of(type, key), found);
  }
  for (const Json& field : member_of(type, "fields")) {
    if (member_of(field, "nullable") == false) found.insert("invariants (NOT NULL)");
    add_switched_on(member_of(field, "metadata"), &LegacyFeature::column_key, found);
    add_used_by(field.at("type"), found);
  }
}

Features used_by(const Json& metadata) {
  Features found;
  add_switched_on(member_of(metadata, "configuration"), &LegacyFeature::property, found);
  add_used_by(parsed_schema(metadata), found);
  return found;
}

void add_if_newer(const Json& protocol, const char* key, int most, Features& found) {
  const int version = protocol.at(key);
  if (version > most) found.insert(fmt::format("{} {}", key, version));
}

}  // namespace

void refuse_features(const Features& features, const std::string& table) {
  throw Error(ErrorKind::kUsage,
              fmt::format("the Delta table '{}' uses what cleave does not support: {}. Nothing was "
                          "changed; switch that off, or use another table",
                          visible(table), visible(fmt::to_string(fmt::join(features, ", ")))),
              {.file = table});
}

void require_readable(const Snapshot& snapshot) {
  Features lacking = unknown_among(listed_in(snapshot.protocol, "readerFeatures"));
  add_if_newer(snapshot.protocol, "minReaderVersion", kReaderWithFeatures, lacking);
  if (used_by(snapshot.metadata).contains("columnMapping")) lacking.insert("columnMapping");
  if (!lacking.empty()) refuse_features(lacking, snapshot.storage->root());
}

void Snapshot::require_writable() const {
  if (!version) return;
  Features lacking = unknown_among(listed_in(protocol, "writerFeatures"));
  add_if_newer(protocol, "minWriterVersion", kWriterWithFeatures, lacking);
  lacking.merge(used_by(metadata));
  lacking.erase(kLocalTimestamps);
  if (!lacking.empty()) refuse_features(lacking, storage->root());
}

Json protocol_for(const Json& metadata, const Json& present) {
  Features readers = listed_in(present, "readerFeatures");
  if (!used_by(metadata).contains(kLocalTimestamps) || readers.contains(kLocalTimestamps)) {
    return present.empty() ? Json{{"minReaderVersion", 1}, {"minWriterVersion", 2}} : present;
  }
  // Writer version 7 implies no features, so those that the old version implied are listed.
  Features writers = listed_in(present, "writerFeatures");
  const int writer = present.value("minWriterVersion", 0);
  for (const LegacyFeature& feature : kLegacyFeatures) {
    if (writer < kWriterWithFeatures && writer >= feature.writer_version) {
      writers.insert(feature.name);
    }
  }
  if (writers.contains("columnMapping")) readers.insert("columnMapping");
  readers.insert(kLocalTimestamps);
  writers.insert(kLocalTimestamps);
  return {{"minReaderVersion", kReaderWithFeatures},
          {"minWriterVersion", kWriterWithFeatures},
          {"readerFeatures", readers},
          {"writerFeatures", writers}};
}

}  // namespace cleave::delta
