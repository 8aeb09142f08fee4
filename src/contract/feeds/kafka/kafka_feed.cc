// `kafka_feed` of feed.h.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "contract/feeds/kafka/kafka_source.h"
#include "contract/feeds/known_files.h"
#include "core/strings.h"
#include "io/kafka/consumer.h"
#include "io/url.h"

namespace cleave {
namespace {

constexpr std::uint64_t kBytesToIndexMessage = 16;
constexpr std::size_t kMostGapsShown = 8;
constexpr const char* kOtherTopic =
    "it is not the topic that earlier runs read: it was deleted and made again, or these are other "
    "brokers, so whatever the old one got since is lost";

bool is_other_topic(const std::string& id, const kafka::TopicState& topic) {
  return id != topic.id && !id.empty() && !topic.id.empty();
}

std::string deleted_offsets(std::size_t partition, std::int64_t next, std::int64_t first) {
  return fmt::format("offsets {} to {} of partition {} were deleted before they were loaded", next,
                     first - 1, partition);
}

/// The hash in a partition's ledger entry. It tells whether the topic, and the last message that
/// was read, are still the same ones.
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
  bool must_be_recorded = false;  // Its offset enters the ledger even without a message.
  bool is_rewritten = false;

  [[nodiscard]] std::int64_t begin() const { return static_cast<std::int64_t>(record.begin); }
};

struct TopicBatch {
  kafka::TopicState topic;
  std::vector<PartitionBatch> partitions;
  std::vector<kafka::OffsetRange> spans;
  std::vector<std::string> gaps;
  bool is_first = false;
  std::uint64_t tombstones = 0;
  std::uint64_t empty = 0;
};

class KafkaFeed final : public Feed {
 public:
  KafkaFeed(KafkaSource source, const FeedOptions& options)
      : source_(std::move(source)),
        is_dry_run_(options.dry_run),
        consumer_(source_.connection, options.control) {}

  FeedBatch next_batch(const Destination& destination) override {
    // Messages may expire between planning and fetching. The next plan then shows the gap.
    constexpr int kMostTries = 5;
    for (int tries = 0; tries < kMostTries; ++tries) {
      TopicBatch batch = plan(destination);
      refuse_gaps(batch);
      if (!fetch(batch)) continue;
      for (std::size_t number = 0; number < batch.partitions.size(); ++number) {
        if (!batch.partitions[number].is_rewritten) continue;
        add_gap(batch,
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

  // A batch without records only moves the offsets.
  [[nodiscard]] NoRecords without_records(const FeedBatch& /*batch*/) const override {
    return NoRecords::kUncheckedLoad;
  }

  [[nodiscard]] bool has_more() const override { return has_more_; }
  [[nodiscard]] std::chrono::duration<double> poll_interval() const override {
    return source_.interval;
  }

 private:
  std::vector<std::int64_t> first_offsets(const kafka::TopicState& topic) {
    if (source_.start == KafkaSource::Start::kEarliest) return topic.begins;
    if (source_.start == KafkaSource::Start::kLatest) return topic.ends;
    return consumer_.offsets_at(source_.start_milliseconds, topic);
  }

  void add_gap(TopicBatch& batch, const std::string& what, const std::string& remedy) const {
    batch.gaps.push_back(source_.skips_gaps ? fmt::format("{}; went on {}", what, remedy) : what);
  }

  // Sets where a partition resumes. One that the ledger lacks was added to the topic since.
  void resume(TopicBatch& batch, std::size_t number, const InputRecord* loaded) const {
    PartitionBatch& partition = batch.partitions[number];
    const std::int64_t first = batch.topic.begins[number];
    const std::int64_t end = batch.topic.ends[number];
    const auto next = static_cast<std::int64_t>(loaded != nullptr ? loaded->end : 0);
    partition.record.begin = std::clamp(next, first, std::max(first, end));
    if (next < first) {
      add_gap(batch, deleted_offsets(number, next, first), "after them");
    } else if (next > partition.begin()) {
      add_gap(batch,
              fmt::format("partition {} was truncated: it ends at offset {}, and the table has "
                          "loaded it up to {}",
                          number, end, next),
              "from its end");
    } else if (loaded != nullptr) {
      partition.mark = PartitionMark::of(*loaded);
    }
    partition.must_be_recorded = next != partition.begin();
  }

  // Sets where the first batch begins. A run that commits nothing, as when the topic is empty or
  // the batch is refused, leaves no offsets in the ledger. So they are also kept in `KnownFiles`,
  // from which the next run can tell what has been deleted since.
  void begin(TopicBatch& batch, const Destination& destination) {
    const kafka::TopicState& topic = batch.topic;
    const TopicStart start{source_.start == KafkaSource::Start::kTime
                               ? std::to_string(source_.start_milliseconds)
                               : "",
                           topic.id, first_offsets(topic)};
    KnownFiles known = KnownFiles::unpack(destination.table.known_files());
    const auto [entry, is_new] = known.topics.try_emplace(source_.connection.topic, start);
    TopicStart& noted = entry->second;
    const bool is_latest = source_.start == KafkaSource::Start::kLatest;
    const bool has_begun = std::chrono::milliseconds(source_.start_milliseconds) <=
                           std::chrono::system_clock::now().time_since_epoch();
    if (!is_latest && has_begun && noted.setting == start.setting) {
      if (is_other_topic(noted.topic_id, topic)) {
        add_gap(batch, kOtherTopic, "from the new one's start");
      } else {
        for (std::size_t number = 0; number < start.offsets.size(); ++number) {
          const std::int64_t next = number < noted.offsets.size() ? noted.offsets[number] : 0;
          const std::int64_t first = topic.begins[number];
          // If a message older than `kafka.start` is left, the deleted ones were not wanted either.
          if (next < first && start.offsets[number] == first) {
            add_gap(batch, deleted_offsets(number, next, first), "after them");
          }
        }
      }
    }
    for (std::size_t number = 0; number < start.offsets.size(); ++number) {
      batch.partitions[number].record.begin = start.offsets[number];
      batch.partitions[number].must_be_recorded = is_latest || !batch.gaps.empty();
    }
    if (destination.load != nullptr && !is_latest && batch.gaps.empty() &&
        (is_new || noted != start)) {
      noted = start;
      destination.load->keep_known_files(known.pack());
    }
  }

  TopicBatch plan(const Destination& destination) {
    const kafka::Connection& connection = source_.connection;
    const std::string prefix = fmt::format("{}{}/", kTopicPrefix, connection.topic);
    std::map<std::string_view, const InputRecord*> loaded;
    const InputRecord* newest = nullptr;
    const auto note = [&](const InputRecord& record) {
      if (record.name.starts_with(prefix)) loaded[record.name] = &record;
      if (record.name == prefix + "0") newest = &record;
    };
    for (const LoadedInput& input : destination.state.inputs) note(input.last);
    for (const auto& [name, record] : given_) note(record);

    TopicBatch batch{.topic = consumer_.describe_topic(), .is_first = newest == nullptr};
    const kafka::TopicState& topic = batch.topic;
    if (!has_more_ || goal_.id != topic.id) goal_ = topic;
    const auto is_of_other_topic = [&](const InputRecord& record) {
      return is_other_topic(PartitionMark::of(record).topic_id, topic);
    };
    const bool is_recreated = newest != nullptr && is_of_other_topic(*newest);
    if (is_recreated) add_gap(batch, kOtherTopic, "from the new one's start");
    std::erase_if(loaded, [&](const auto& entry) { return is_of_other_topic(*entry.second); });
    batch.is_first = batch.is_first || is_recreated;

    const std::string_view broker = split(connection.brokers, ",")[0];
    for (std::size_t number = 0; number < topic.ends.size(); ++number) {
      const std::string location =
          fmt::format("kafka://{}/{}/{}", broker, connection.topic, number);
      batch.partitions.emplace_back(
          std::make_shared<Messages>(location, source_.rules),
          InputRecord{.name = fmt::format("{}{}", prefix, number), .location = location});
    }
    if (newest == nullptr) begin(batch, destination);
    for (std::size_t number = 0; number < topic.ends.size(); ++number) {
      PartitionBatch& partition = batch.partitions[number];
      if (is_recreated) {
        partition.record.begin = topic.begins[number];
        partition.must_be_recorded = true;
      } else if (newest != nullptr) {
        const auto found = loaded.find(partition.record.name);
        resume(batch, number, found == loaded.end() ? nullptr : found->second);
      }
      partition.mark.topic_id = topic.id;
      const std::int64_t goal = number < goal_.ends.size() ? goal_.ends[number] : 0;
      kafka::OffsetRange span{partition.begin(),
                              std::clamp<std::int64_t>(goal, 0, topic.ends[number])};
      // The last message is fetched again, to see that it is still the same.
      if (span.next < span.end && partition.mark.offset >= topic.begins[number]) {
        span.next = partition.mark.offset;
      }
      batch.spans.push_back({span.next, std::max(span.next, span.end)});
    }
    return batch;
  }

  bool fetch(TopicBatch& batch) {
    std::uint64_t bytes = 0;
    // Messages in another encoding are kept both as they came and decoded, which may be larger.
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

  void refuse_gaps(const TopicBatch& batch) const {
    if (batch.gaps.empty() || source_.skips_gaps) return;
    const std::size_t shown = std::min(batch.gaps.size(), kMostGapsShown);
    const std::size_t others = batch.gaps.size() - shown;
    throw Error(
        ErrorKind::kIo,
        fmt::format(
            "the topic '{}' has lost messages: {}{}. Nothing was loaded. To go on "
            "without them, run once with --set kafka.on_gap=skip",
            source_.connection.topic, fmt::join(std::span(batch.gaps).first(shown), "; "),
            others > 0 ? fmt::format("; and so in {}", counted(others, "more partition")) : ""));
  }

  FeedBatch deliver(TopicBatch& batch) {
    FeedBatch result{.notes = batch.gaps, .are_files = false};
    bool has_any_moved = false;
    has_more_ = false;
    for (std::size_t number = 0; number < batch.partitions.size(); ++number) {
      PartitionBatch& partition = batch.partitions[number];
      InputRecord& record = partition.record;
      const kafka::OffsetRange span = batch.spans[number];
      record.end = std::max(span.next, partition.begin());
      record.hash = partition.mark.hash();
      has_more_ = has_more_ || span.next < span.end;
      const bool has_moved = record.end > record.begin || partition.must_be_recorded;
      has_any_moved = has_any_moved || has_moved;
      // After the first batch, a partition that the ledger lacks is read from offset 0.
      if (has_moved || batch.is_first) result.deliveries.push_back({partition.messages, record});
    }
    if (!has_any_moved) return {};
    for (const Delivery& delivery : result.deliveries) {
      if (is_dry_run_) given_[delivery.record.name] = delivery.record;
    }
    if (batch.tombstones + batch.empty > 0) {
      result.notes.push_back(fmt::format("skipped {} and {}",
                                         counted(batch.tombstones, "tombstone"),
                                         counted(batch.empty, "empty message")));
    }
    return result;
  }

  const KafkaSource source_;
  const bool is_dry_run_;
  kafka::Consumer consumer_;
  std::map<std::string, InputRecord> given_;  // A dry run's stand-in for the ledger.
  kafka::TopicState goal_;                    // The topic's ends when the run began to catch up.
  bool has_more_ = false;                     // Before those ends.
};

}  // namespace

bool reads_topic(const Contract& contract) {
  return std::ranges::count(contract.sources, "kafka", scheme_of) > 0;
}

std::unique_ptr<Feed> kafka_feed(Contract& contract, const FeedOptions& options) {
  return std::make_unique<KafkaFeed>(kafka_source_of(contract, options), options);
}

}  // namespace cleave
