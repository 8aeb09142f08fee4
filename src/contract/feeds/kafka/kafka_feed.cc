#include "contract/feeds/kafka/kafka_feed.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <chrono>
#include <memory>

#include "contract/feeds/files/ledger.h"
#include "core/strings.h"

namespace cleave {
namespace {

constexpr std::uint64_t kBytesToIndexMessage = 16;
constexpr std::size_t kMostGapsTold = 8;
constexpr const char* kOtherTopic =
    "it is not the topic that earlier runs read: it was deleted and made again, or these are other "
    "brokers, so whatever the old one got since is lost";

bool is_other_topic(const std::string& id, const kafka::TopicState& survey) {
  return id != survey.id && !id.empty() && !survey.id.empty();
}

std::string deleted_offsets(std::size_t partition, std::int64_t next, std::int64_t first) {
  return fmt::format("offsets {} to {} of partition {} were deleted before they were loaded", next,
                     first - 1, partition);
}

/// What a partition's ledger entry has for a hash: enough to tell whether the topic, and the last
/// message that was read, are still the same ones.
struct PartitionMark {
  std::string topic_id;
  std::int64_t offset = -1;
  std::int64_t timestamp = 0;

  static PartitionMark of(const InputRecord& record) {
    static const RE2 spelling(R"(kafka:([^:]*):(-?\d+):(-?\d+))");
    PartitionMark mark;
    RE2::FullMatch(record.hash, spelling, &mark.topic_id, &mark.offset, &mark.timestamp);
    return mark;
  }

  [[nodiscard]] std::string hash() const {
    return fmt::format("{}{}:{}:{}", kTopicPrefix, topic_id, offset, timestamp);
  }
};

struct PartitionBatch {
  std::shared_ptr<Messages> messages;
  InputRecord record;
  PartitionMark mark;
  bool must_be_kept = false;  // Its place enters the ledger even without a message.
  bool is_rewritten = false;

  [[nodiscard]] std::int64_t begin() const { return static_cast<std::int64_t>(record.begin); }
};

}  // namespace

struct KafkaFeed::Batch {
  kafka::TopicState survey;
  std::vector<PartitionBatch> partitions;
  std::vector<kafka::OffsetRange> spans;
  std::vector<std::string> gaps;
  bool is_first = false;
  std::uint64_t tombstones = 0;
  std::uint64_t empty = 0;
};

KafkaFeed::KafkaFeed(const KafkaSource& source, bool remembers, const Control& control)
    : source_(source), remembers_(remembers), consumer_(source.connection, control) {}

std::vector<std::int64_t> KafkaFeed::first_offsets(const kafka::TopicState& survey) {
  switch (source_.start) {
    case KafkaSource::Start::kEarliest:
      return survey.begins;
    case KafkaSource::Start::kLatest:
      return survey.ends;
    default:
      return consumer_.offsets_at(source_.start_milliseconds, survey);
  }
}

void KafkaFeed::meet_gap(Batch& batch, const std::string& what, const std::string& remedy) const {
  batch.gaps.push_back(source_.skips_gaps ? fmt::format("{}; went on {}", what, remedy) : what);
}

// Sets where a partition goes on. One that the table does not know was added to the topic since.
void KafkaFeed::resume(Batch& batch, std::size_t number, const InputRecord* loaded) const {
  PartitionBatch& partition = batch.partitions[number];
  const std::int64_t first = batch.survey.begins[number];
  const std::int64_t end = batch.survey.ends[number];
  const auto next = static_cast<std::int64_t>(loaded != nullptr ? loaded->end : 0);
  partition.record.begin = std::clamp(next, first, std::max(first, end));
  if (next < first) {
    meet_gap(batch, deleted_offsets(number, next, first), "after them");
  } else if (next > partition.begin()) {
    meet_gap(batch,
             fmt::format("partition {} was truncated: it ends at offset {}, and the table has "
                         "loaded it up to {}",
                         number, end, next),
             "from its end");
  } else if (loaded != nullptr) {
    partition.mark = PartitionMark::of(*loaded);
  }
  partition.must_be_kept = next != partition.begin();
}

// Sets where the first batch begins. A run that commits nothing, as when the topic is empty or the
// batch is refused, leaves no offsets in the ledger. So they are noted beside it, and the next run
// can tell what has been deleted since.
void KafkaFeed::begin(Batch& batch, const Destination& destination) {
  const kafka::TopicState& survey = batch.survey;
  const TopicStart start{
      source_.start == KafkaSource::Start::kTime ? std::to_string(source_.start_milliseconds) : "",
      survey.id, first_offsets(survey)};
  KnownFiles known = KnownFiles::unpack(destination.table.known_files());
  const auto [entry, is_new] = known.topics.try_emplace(source_.connection.topic, start);
  TopicStart& noted = entry->second;
  const bool is_latest = source_.start == KafkaSource::Start::kLatest;
  const bool has_begun = std::chrono::milliseconds(source_.start_milliseconds) <=
                         std::chrono::system_clock::now().time_since_epoch();
  if (!is_latest && has_begun && noted.setting == start.setting) {
    if (is_other_topic(noted.topic_id, survey)) {
      meet_gap(batch, kOtherTopic, "from the new one's start");
    } else {
      for (std::size_t number = 0; number < start.offsets.size(); ++number) {
        const std::int64_t next = number < noted.offsets.size() ? noted.offsets[number] : 0;
        const std::int64_t first = survey.begins[number];
        // If a message from before the start's time is left, those before it were not wanted.
        if (next < first && start.offsets[number] == first) {
          meet_gap(batch, deleted_offsets(number, next, first), "after them");
        }
      }
    }
  }
  for (std::size_t number = 0; number < start.offsets.size(); ++number) {
    batch.partitions[number].record.begin = start.offsets[number];
    batch.partitions[number].must_be_kept = is_latest || !batch.gaps.empty();
  }
  if (destination.load != nullptr && !is_latest && batch.gaps.empty() &&
      (is_new || noted != start)) {
    noted = start;
    destination.load->keep_known_files(known.pack());
  }
}

KafkaFeed::Batch KafkaFeed::plan(const Destination& destination) {
  const kafka::Connection& connection = source_.connection;
  const std::string prefix = fmt::format("{}{}/", kTopicPrefix, connection.topic);
  std::map<std::string_view, const InputRecord*> loaded;
  const InputRecord* newest = nullptr;
  const auto learn = [&](const InputRecord& record) {
    if (record.name.starts_with(prefix)) loaded[record.name] = &record;
    if (record.name == prefix + "0") newest = &record;
  };
  for (const LoadedInput& input : destination.state.inputs) learn(input.last);
  for (const auto& [name, record] : given_) learn(record);

  Batch batch{.survey = consumer_.describe_topic(), .is_first = newest == nullptr};
  const kafka::TopicState& survey = batch.survey;
  if (!has_more_ || goal_.id != survey.id) goal_ = survey;
  const auto is_of_other_topic = [&](const InputRecord& record) {
    return is_other_topic(PartitionMark::of(record).topic_id, survey);
  };
  const bool is_recreated = newest != nullptr && is_of_other_topic(*newest);
  if (is_recreated) meet_gap(batch, kOtherTopic, "from the new one's start");
  std::erase_if(loaded, [&](const auto& entry) { return is_of_other_topic(*entry.second); });
  batch.is_first = batch.is_first || is_recreated;

  const std::string_view broker = split(connection.brokers, ",")[0];
  for (std::size_t number = 0; number < survey.ends.size(); ++number) {
    const std::string location = fmt::format("kafka://{}/{}/{}", broker, connection.topic, number);
    batch.partitions.emplace_back(
        std::make_shared<Messages>(location, source_.rules),
        InputRecord{.name = fmt::format("{}{}", prefix, number), .location = location});
  }
  if (newest == nullptr) begin(batch, destination);
  for (std::size_t number = 0; number < survey.ends.size(); ++number) {
    PartitionBatch& partition = batch.partitions[number];
    if (is_recreated) {
      partition.record.begin = survey.begins[number];
      partition.must_be_kept = true;
    } else if (newest != nullptr) {
      const auto found = loaded.find(partition.record.name);
      resume(batch, number, found == loaded.end() ? nullptr : found->second);
    }
    partition.mark.topic_id = survey.id;
    const std::int64_t goal = number < goal_.ends.size() ? goal_.ends[number] : 0;
    kafka::OffsetRange span{partition.begin(),
                            std::clamp<std::int64_t>(goal, 0, survey.ends[number])};
    // The last message is fetched again, to see that it is still the same.
    if (span.next < span.end && partition.mark.offset >= survey.begins[number]) {
      span.next = partition.mark.offset;
    }
    batch.spans.push_back({span.next, std::max(span.next, span.end)});
  }
  return batch;
}

bool KafkaFeed::fetch(Batch& batch) {
  std::uint64_t bytes = 0;
  const std::uint64_t copies = source_.rules.encoding.empty() ? 1 : 3;
  return consumer_.read(batch.spans, [&](const kafka::Message& message) {
    PartitionBatch& partition = batch.partitions[message.partition];
    PartitionMark& mark = partition.mark;
    if (message.offset < partition.begin()) {
      partition.is_rewritten |=
          message.offset != mark.offset || message.timestamp != mark.timestamp;
      return true;
    }
    mark.offset = message.offset;
    mark.timestamp = message.timestamp;
    const std::string_view value = message.value.value_or("");
    if (!partition.messages->add(message.offset, value)) {
      ++(message.value ? batch.empty : batch.tombstones);
      ++partition.record.records.skipped;
    }
    partition.record.size += value.size();
    bytes += copies * value.size() + kBytesToIndexMessage;
    return bytes < source_.batch_bytes;
  });
}

void KafkaFeed::refuse_gaps(const Batch& batch) const {
  if (batch.gaps.empty() || source_.skips_gaps) return;
  const std::size_t told = std::min(batch.gaps.size(), kMostGapsTold);
  const std::size_t untold = batch.gaps.size() - told;
  throw Error(
      ErrorKind::kIo,
      fmt::format(
          "the topic '{}' has lost messages: {}{}. Nothing was loaded. To go on "
          "without them, run once with --set kafka.on_gap=skip",
          source_.connection.topic, fmt::join(std::span(batch.gaps).first(told), "; "),
          untold > 0 ? fmt::format("; and so in {}", counted(untold, "more partition")) : ""));
}

Intake KafkaFeed::deliver(Batch& batch) {
  Intake intake{.notes = batch.gaps};
  bool has_news = false;
  has_more_ = false;
  for (std::size_t number = 0; number < batch.partitions.size(); ++number) {
    PartitionBatch& partition = batch.partitions[number];
    InputRecord& record = partition.record;
    const kafka::OffsetRange span = batch.spans[number];
    record.end = std::max(span.next, partition.begin());
    record.hash = partition.mark.hash();
    has_more_ = has_more_ || span.next < span.end;
    const bool has_moved = record.end > record.begin || partition.must_be_kept;
    has_news = has_news || has_moved;
    // After the first batch, a partition that the ledger lacks is read from offset 0.
    if (has_moved || batch.is_first) intake.deliveries.push_back({partition.messages, record});
  }
  if (!has_news) return {};
  for (const Delivery& delivery : intake.deliveries) {
    if (remembers_) given_[delivery.record.name] = delivery.record;
  }
  if (batch.tombstones + batch.empty > 0) {
    intake.notes.push_back(fmt::format("skipped {} and {}", counted(batch.tombstones, "tombstone"),
                                       counted(batch.empty, "empty message")));
  }
  return intake;
}

NoRecords KafkaFeed::without_records(const Intake& /*intake*/) const {
  return NoRecords::kUncheckedLoad;
}

Intake KafkaFeed::take(const Destination& destination) {
  // Retention may strike between a survey and the fetch. The next survey then shows what it took.
  constexpr int kMostSurveys = 5;
  for (int surveys = 0; surveys < kMostSurveys; ++surveys) {
    Batch batch = plan(destination);
    refuse_gaps(batch);
    if (!fetch(batch)) continue;
    for (std::size_t number = 0; number < batch.partitions.size(); ++number) {
      if (!batch.partitions[number].is_rewritten) continue;
      meet_gap(batch,
               fmt::format("partition {} was truncated and written again, so some messages before "
                           "offset {} are not those that the table holds",
                           number, batch.partitions[number].begin()),
               "from there");
    }
    refuse_gaps(batch);
    return deliver(batch);
  }
  throw Error(ErrorKind::kIo,
              fmt::format("the topic '{}' loses its messages faster than they can be read",
                          source_.connection.topic));
}

}  // namespace cleave
