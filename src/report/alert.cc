#include <fmt/format.h>

#include "core/error.h"
#include "core/json.h"
#include "core/strings.h"
#include "report/http.h"
#include "report/monitoring.h"

namespace cleave {
namespace {

constexpr std::size_t kSlackBytes = 4000;  // Slack splits a longer message.
constexpr std::size_t kWeComBytes = 2048;  // WeCom refuses a longer message.

std::string alert_text(const RunRecord& record) {
  std::string text = fmt::format("cleave {}: {}", visible(record.name(), 100), record.verdict());
  if (!record.reason.empty()) text += '\n' + visible(record.reason, 400);
  if (record.records.read() > 0) text += '\n' + record.records.describe();
  if (!record.report.empty()) text += "\nreport: " + visible(record.report);
  for (const CheckResult& result : record.checks) {
    if (!result.passed) text += '\n' + result.describe();
  }
  return text;
}

// Slack and WeCom read `<...>` as a mention or a link, even in plain text.
std::string_view escaped_for(AlertFormat format, std::string_view character) {
  if (format == AlertFormat::kWeCom) return character == "<" ? "＜" : character;
  if (character == "&") return "&amp;";
  if (character == "<") return "&lt;";
  return character == ">" ? "&gt;" : character;
}

std::string chat_text(std::string_view text, AlertFormat format, std::size_t most_bytes) {
  constexpr std::string_view kEllipsis = "…";
  std::string fitted;
  while (!text.empty()) {
    std::size_t size = 1;
    while (size < text.size() && continues_character(text[size])) ++size;
    const std::string_view next = escaped_for(format, text.substr(0, size));
    if (fitted.size() + next.size() + kEllipsis.size() > most_bytes) return fitted += kEllipsis;
    fitted += next;
    text.remove_prefix(size);
  }
  return fitted;
}

// WeCom answers 200 whatever happened. Its `errmsg` is not shown, since it may quote the key.
std::optional<std::int64_t> wecom_code(const std::string& body) {
  const Json reply = Json::parse(body, nullptr, false);
  const auto code = reply.find("errcode");
  if (code == reply.end() || !code->is_number_integer()) return std::nullopt;
  return code->get<std::int64_t>();
}

std::optional<std::chrono::seconds> wecom_retry_after(const std::string& body) {
  constexpr int kBusy = -1;
  constexpr int kRateLimited = 45009;  // More than twenty messages in a minute.
  const std::optional<std::int64_t> code = wecom_code(body);
  if (code == kRateLimited) return std::chrono::seconds(30);  // Two retries span a minute.
  return code == kBusy ? std::optional(std::chrono::seconds(0)) : std::nullopt;
}

}  // namespace

std::string alert_payload(const RunRecord& record, AlertFormat format) {
  const std::string text = alert_text(record);
  if (format == AlertFormat::kSlack) {
    return dump({{"text", chat_text(text, format, kSlackBytes)},
                 {"mrkdwn", false},
                 {"unfurl_links", false},
                 {"unfurl_media", false}});
  }
  if (format == AlertFormat::kWeCom) {
    return dump(
        {{"msgtype", "text"}, {"text", {{"content", chat_text(text, format, kWeComBytes)}}}});
  }
  Json json = without_values(record);
  json["summary"] = text;
  return dump(json);
}

void send_alert(const std::string& url, AlertFormat format, const RunRecord& record) {
  const bool is_wecom = format == AlertFormat::kWeCom;
  const std::string body =
      http_call({.method = "POST",
                 .url = url,
                 .headers = {"Content-Type: application/json"},
                 .body = alert_payload(record, format),
                 .retry_after_in_body = is_wecom ? wecom_retry_after : nullptr});
  if (!is_wecom) return;
  const std::optional<std::int64_t> code = wecom_code(body);
  if (code == 0) return;
  throw Error(ErrorKind::kIo,
              fmt::format("{} did not accept the message: {}", url_origin(url),
                          code ? fmt::format("errcode {}", *code) : "the reply has no errcode"));
}

}  // namespace cleave
