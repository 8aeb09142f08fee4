#include "io/kafka/consumer.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

#include "core/strings.h"
#include "io/kerberos.h"

namespace cleave::kafka {
namespace {

constexpr int kPollMilliseconds = 20;
constexpr std::chrono::milliseconds kPauseBeforeRetry{50};
// One name may have several addresses, which the client tries in turn.
constexpr std::chrono::seconds kTimeToTryAllAddresses{1};
// How a topic's id is spelled by a broker that has none.
constexpr std::string_view kNoTopicId = "AAAAAAAAAAAAAAAAAAAAAA";

// librdkafka's reason starts with the broker, as in `sasl_ssl://host:9093/bootstrap: `.
std::string why_denied(const Connection& connection, const std::string& reason) {
  const std::string service = kerberos_service(connection);
  std::string host;
  if (service.empty() || !RE2::PartialMatch(reason, R"(^\w+://([\w.-]+):)", &host)) return reason;
  const std::string cause = kerberos::why_no_ticket_for(service, host);
  return cause.empty() ? reason : cause;
}

/// Fetches some partitions into one queue for as long as it lives.
class Fetch {
 public:
  Fetch(rd_kafka_t* client, const std::string& topic)
      : topic_(api().topic_new(client, topic.c_str(), nullptr)), queue_(api().queue_new(client)) {}

  ~Fetch() {
    release();
    while (!partitions_.empty()) stop(partitions_.back());
  }

  [[nodiscard]] bool start(std::int32_t partition, std::int64_t offset) {
    if (!topic_ || api().consume_start_queue(topic_.get(), partition, offset, queue_.get()) != 0) {
      return false;
    }
    partitions_.push_back(partition);
    return true;
  }

  void stop(std::int32_t partition) {
    api().consume_stop(topic_.get(), partition);
    std::erase(partitions_, partition);
  }

  [[nodiscard]] bool is_done() const { return partitions_.empty(); }

  /// The messages stay valid until the next call.
  std::span<rd_kafka_message_t* const> next_messages() {
    release();
    // The call waits until it can fill the array, so it is given little time.
    const auto count =
        api().consume_batch_queue(queue_.get(), 2, messages_.data(), messages_.size());
    count_ = std::max<ssize_t>(count, 0);
    return {messages_.data(), count_};
  }

 private:
  void release() {
    std::for_each_n(messages_.begin(), std::exchange(count_, 0), api().message_destroy);
  }

  Owned<rd_kafka_topic_t, &Api::topic_destroy> topic_;
  Queue queue_;
  std::vector<std::int32_t> partitions_;
  std::array<rd_kafka_message_t*, 512> messages_{};
  std::size_t count_ = 0;
};

}  // namespace

Consumer::Consumer(Connection connection, const Control& control)
    : connection_(std::move(connection)), control_(control) {
  if (!kerberos_service(connection_).empty()) kerberos::keep_ticket_renewed();
  Settings settings = settings_for(connection_);
  api().conf_set_opaque(settings.get(), this);
  api().conf_set_error_cb(settings.get(), on_error);
  // Discard librdkafka's log, which may hold secrets. Whatever matters also arrives as an error.
  api().conf_set_log_cb(settings.get(), [](const rd_kafka_t*, int, const char*, const char*) {});
  std::array<char, 512> fault{};
  client_.reset(api().create(RD_KAFKA_CONSUMER, settings.get(), fault.data(), fault.size()));
  if (!client_) {
    throw Error(ErrorKind::kUsage,
                fmt::format("kafka.properties: librdkafka says: {}", visible(fault.data())));
  }
  [[maybe_unused]] const auto* owned_by_client = settings.release();
}

void Consumer::on_error(rd_kafka_t* /*client*/, int code, const char* reason, void* consumer) {
  Consumer& self = *static_cast<Consumer*>(consumer);
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
    if (!self.all_down_since_) self.all_down_since_ = Clock::now();
  } else if (!self.is_denied_) {
    self.is_denied_ = code == RD_KAFKA_RESP_ERR__AUTHENTICATION;
    self.last_error_ = reason;
  }
}

void Consumer::fail(std::string_view why) const {
  throw Error(ErrorKind::kIo, fmt::format("cannot read the topic '{}' at {}: {}", connection_.topic,
                                          connection_.brokers, visible(why)));
}

void Consumer::reset_timeout() {
  last_activity_ = Clock::now();
  all_down_since_.reset();
}

// Brokers that have answered before may be restarting, and get the whole time-out.
void Consumer::throw_if_failed() {
  control_.throw_if_cancelled();
  api().poll(client_.get(), 0);
  const auto now = Clock::now();
  if (is_denied_) fail(why_denied(connection_, last_error_));
  if (!has_answered_ && all_down_since_ && now - *all_down_since_ > kTimeToTryAllAddresses) {
    fail(fmt::format("no broker can be reached. {}", last_error_));
  }
  if (now - last_activity_ > connection_.timeout) {
    fail(fmt::format("no answer in {:g} s, which is kafka.timeout{}{}", connection_.timeout.count(),
                     last_error_.empty() ? "" : ". ", last_error_));
  }
}

// Retries a request while its error is transient, as when a partition changes its leader.
void Consumer::request(const Send& send, const Receive& receive) {
  reset_timeout();
  while (true) {
    const Queue replies(api().queue_new(client_.get()));
    send(replies.get());
    Event reply;
    while (reply.reset(api().queue_poll(replies.get(), kPollMilliseconds)), !reply) {
      throw_if_failed();
    }
    rd_kafka_resp_err_t code = api().event_error(reply.get());
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) code = receive(reply.get());
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) break;
    last_error_ = api().err2str(code);
    if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
        code == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION) {
      fail(last_error_);
    }
    std::this_thread::sleep_for(kPauseBeforeRetry);
    throw_if_failed();
  }
  has_answered_ = true;
  last_error_.clear();
}

std::vector<std::int64_t> Consumer::list_offsets(std::int64_t time, std::size_t partitions) {
  const Api& rd = api();
  const Owned<rd_kafka_topic_partition_list_t, &Api::topic_partition_list_destroy> wanted(
      rd.topic_partition_list_new(static_cast<int>(partitions)));
  for (std::int32_t at = 0; std::cmp_less(at, partitions); ++at) {
    rd.topic_partition_list_add(wanted.get(), connection_.topic.c_str(), at)->offset = time;
  }
  const Owned<rd_kafka_AdminOptions_t, &Api::AdminOptions_destroy> options(
      rd.AdminOptions_new(client_.get(), RD_KAFKA_ADMIN_OP_LISTOFFSETS));
  rd.AdminOptions_set_isolation_level(options.get(), RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED);

  std::vector<std::int64_t> offsets(partitions);
  const auto receive = [&](rd_kafka_event_t* reply) {
    std::size_t count = 0;
    const auto** answers = rd.ListOffsets_result_infos(rd.event_ListOffsets_result(reply), &count);
    for (const auto* answer : std::span(answers, count)) {
      const auto* found = rd.ListOffsetsResultInfo_topic_partition(answer);
      if (found->err != RD_KAFKA_RESP_ERR_NO_ERROR) return found->err;
      if (time < 0 && found->offset < 0) return RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE;
      offsets.at(found->partition) = found->offset;
    }
    return count == partitions ? RD_KAFKA_RESP_ERR_NO_ERROR : RD_KAFKA_RESP_ERR__PARTIAL;
  };
  request(
      [&](auto* replies) { rd.ListOffsets(client_.get(), wanted.get(), options.get(), replies); },
      receive);
  return offsets;
}

TopicState Consumer::describe_topic() {
  const Api& rd = api();
  const char* name = connection_.topic.c_str();
  const Owned<rd_kafka_TopicCollection_t, &Api::TopicCollection_destroy> topics(
      rd.TopicCollection_of_topic_names(&name, 1));
  TopicState topic;
  std::size_t partitions = 0;
  const auto receive = [&](rd_kafka_event_t* reply) {
    std::size_t count = 0;
    const auto** found =
        rd.DescribeTopics_result_topics(rd.event_DescribeTopics_result(reply), &count);
    if (count != 1) return RD_KAFKA_RESP_ERR__PARTIAL;
    const rd_kafka_resp_err_t code = rd.error_code(rd.TopicDescription_error(*found));
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) fail("there is no such topic");
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return code;
    rd.TopicDescription_partitions(*found, &partitions);
    const char* id = rd.Uuid_base64str(rd.TopicDescription_topic_id(*found));
    if (id != nullptr && id != kNoTopicId) topic.id = id;
    return code;
  };
  request([&](auto* replies) { rd.DescribeTopics(client_.get(), topics.get(), nullptr, replies); },
          receive);
  topic.begins = list_offsets(RD_KAFKA_OFFSET_SPEC_EARLIEST, partitions);
  topic.ends = list_offsets(RD_KAFKA_OFFSET_SPEC_LATEST, partitions);
  return topic;
}

std::vector<std::int64_t> Consumer::offsets_at(std::int64_t milliseconds, const TopicState& topic) {
  std::vector<std::int64_t> offsets = list_offsets(milliseconds, topic.ends.size());
  for (std::size_t at = 0; at < offsets.size(); ++at) {
    if (offsets[at] < 0 || offsets[at] > topic.ends[at]) offsets[at] = topic.ends[at];
  }
  return offsets;
}

bool Consumer::read(std::span<OffsetRange> ranges,
                    const std::function<bool(const Message&)>& take) {
  const Api& rd = api();
  Fetch fetch(client_.get(), connection_.topic);
  for (std::int32_t at = 0; at < std::ssize(ranges); ++at) {
    if (ranges[at].next < ranges[at].end && !fetch.start(at, ranges[at].next)) {
      fail(rd.err2str(rd.last_error()));
    }
  }
  for (reset_timeout(); !fetch.is_done(); throw_if_failed()) {
    const auto messages = fetch.next_messages();
    if (!messages.empty()) reset_timeout();
    for (const rd_kafka_message_t* message : messages) {
      const bool is_at_end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
      if (message->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) return false;
      if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR && !is_at_end) {
        fail(fmt::format("partition {}: {}", message->partition, rd.message_errstr(message)));
      }
      OffsetRange& range = ranges[message->partition];
      if (range.next == range.end || message->offset < range.next) continue;
      // Offsets have gaps for transaction markers, and for aborted or compacted messages.
      const bool is_wanted = !is_at_end && message->offset < range.end;
      range.next = std::min(message->offset + (is_at_end ? 0 : 1), range.end);
      if (range.next == range.end) fetch.stop(message->partition);
      if (!is_wanted) continue;
      Message taken{static_cast<std::size_t>(message->partition), message->offset,
                    rd.message_timestamp(message, nullptr)};
      if (message->payload != nullptr) {
        taken.value.emplace(static_cast<const char*>(message->payload), message->len);
      }
      if (!take(taken)) return true;
    }
  }
  return true;
}

}  // namespace cleave::kafka
