#include <gtest/gtest.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "core/strings.h"
#include "io/descriptor.h"
#include "report/html.h"
#include "report/http.h"
#include "report/monitoring.h"
#include "table/model/json.h"

namespace cleave {
namespace {

std::size_t occurrences(std::string_view text, std::string_view part) {
  return split(text, part).size() - 1;
}

std::string failure_of(const HttpRequest& request) {
  try {
    return "no error: " + http_call(request);
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Alert, CutsLongTextBetweenCharactersAndEntities) {
  for (std::size_t shift = 0; shift < 8; ++shift) {
    RunRecord record{.status = RunStatus::kRefused, .source_id = std::string(shift + 1, 'x')};
    record.checks.resize(400, {.name = "学<&生>", .passed = false});
    const std::string slack = Json::parse(alert_payload(record, AlertFormat::kSlack))["text"];
    EXPECT_LE(slack.size(), 4000);
    EXPECT_EQ(occurrences(slack, "&"), occurrences(slack, ";"));
    const std::string wecom =
        Json::parse(alert_payload(record, AlertFormat::kWeCom))["text"]["content"];
    EXPECT_LE(wecom.size(), 2048);
    for (const std::string& text : {slack, wecom}) {
      EXPECT_TRUE(text.ends_with("…"));
      EXPECT_EQ(occurrences(text, "\uFFFD") + occurrences(text, "<"), 0);
    }
  }
}

TEST(Metrics, NeverRepeatASeries) {
  const RunRecord record{.checks = {{.name = "twice"}, {.name = "twice"}}};
  EXPECT_EQ(occurrences(prometheus_metrics(record), "cleave_check_passed{"), 1);
}

TEST(Lineage, NamesDatasetsAsOtherProducersDo) {
  const auto named = [](const std::string& table) {
    const Json output = Json::parse(lineage_events({.table = table}, "jobs")[0])["outputs"][0];
    return output["namespace"].get<std::string>() + ' ' + output["name"].get<std::string>();
  };
  EXPECT_EQ(named("s3a://lake/a/b"), "s3://lake a/b");
  EXPECT_EQ(named("s3://lake"), "s3://lake /");
  EXPECT_EQ(named("hdfs://node:8020/a/b"), "hdfs://node:8020 /a/b");
  EXPECT_EQ(named("kafka://broker/clicks"), "kafka://broker:9092 clicks");
}

TEST(HtmlReport, EscapesEveryTextOfTheRecord) {
  const std::string text = "<x a='\"'>{{ 1 }}\xff";
  const SampleRow row{text, 1, text, text, text};
  const RunRecord record{
      .reason = text,
      .id = text,
      .started_at = text,
      .source_id = text,
      .table = text,
      .contract_hash = text,
      .cleave_version = text,
      .inputs = {{.name = text, .hash = text}},
      .replaced = {text},
      .columns = {{.name = text, .type = text, .longest = text, .transformation = text}},
      .checks = {{.name = text, .rule = text, .observed = text, .wanted = text, .samples = {row}}},
      .rejects = {row},
      .notes = {text}};
  const std::string page = html_report(record, std::array{record});
  EXPECT_TRUE(is_utf8(page));
  EXPECT_EQ(occurrences(page, "<x") + occurrences(page, "'\"'"), 0);
  EXPECT_GT(occurrences(page, "&lt;x"), 25);
}

TEST(HtmlReport, DoesNotRoundRareNullsAway) {
  const RunRecord record{.columns = {{.null_rate = 1e-9}, {.null_rate = 1 - 1e-9}}};
  const std::string page = html_report(record, {});
  EXPECT_EQ(occurrences(page, "&lt;0.01%") + occurrences(page, "&gt;99.99%"), 2);
}

TEST(Http, GivesUpOnASilentServerWithoutShowingTheUrl) {
  const Descriptor server(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  ASSERT_EQ(bind(server.number(), reinterpret_cast<sockaddr*>(&address), size), 0);
  ASSERT_EQ(listen(server.number(), 4), 0);
  ASSERT_EQ(getsockname(server.number(), reinterpret_cast<sockaddr*>(&address), &size), 0);
  const std::string host = "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
  HttpRequest request{.url = "http://me:secret@" + host + "/secret?key=secret",
                      .timeout = std::chrono::milliseconds(50)};
  EXPECT_EQ(failure_of(request), "GET to http://" + host + " failed: timeout was reached");
  request.headers = {"X-Token: secret\r\nHost: other"};
  EXPECT_EQ(failure_of(request), "the value for HTTP header X-Token holds a line break");
}

}  // namespace
}  // namespace cleave
