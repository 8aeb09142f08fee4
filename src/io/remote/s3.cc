#include "io/remote/s3.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>

#include "core/pipeline.h"
#include "core/strings.h"
#include "io/remote/aws_settings.h"
#include "io/remote/xml.h"

namespace cleave::remote {
namespace {

constexpr std::uint64_t kUploadPartBytes = 16 << 20;
constexpr std::uint64_t kMostUploadParts = 10'000;
constexpr unsigned kUploadThreads = 4;
constexpr unsigned kRemovalThreads = 16;
constexpr long kConflict = 409;
constexpr long kPreconditionFailed = 412;
constexpr long kNotImplemented = 501;

// Empty unless the reply says that the bucket is elsewhere. The name goes into a host's.
std::string region_named_by(const Reply& reply) {
  if (reply.status != 301 && reply.status != 307 && reply.status != 400) return "";
  std::string region = reply.header("x-amz-bucket-region");
  if (region.empty()) region = xml_text(reply.body, "Region");
  return RE2::FullMatch(region, "[a-z0-9-]{1,40}") ? region : "";
}

// A copy and the end of an upload send their status before they know the outcome.
bool has_broken_off(const Request& request, const Reply& reply) {
  if (reply.status == 400) return xml_text(reply.body, "Code") == "RequestTimeout";
  return reply.status == 200 && request.method != "GET" &&
         !xml_elements(reply.body, "Error").empty();
}

}  // namespace

S3Store::S3Store(Url url) : WritableStore(std::move(url), 16) {
  if (!(url_.user + url_.password + url_.port + url_.query).empty()) {
    throw Error(ErrorKind::kUsage,
                "an S3 URL is s3://bucket/key and no more; set AWS_ACCESS_KEY_ID, "
                "AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL for the rest");
  }
  auto [endpoint, region, key, secret, token] = aws_settings();
  while (endpoint.ends_with('/')) endpoint.pop_back();
  if (!endpoint.empty() && !scheme_of(endpoint).starts_with("http")) {
    throw Error(ErrorKind::kUsage, "AWS_ENDPOINT_URL must start with http:// or https://");
  }
  endpoint_ = endpoint;
  region_ = region;
  signed_.url = bucket_url(region);
  signed_.user = key;
  if (signed_.user.empty()) return;
  signed_.password = secret;
  signed_.s3_region = region;
  signed_.headers = {"x-amz-content-sha256: UNSIGNED-PAYLOAD"};
  if (!token.empty()) signed_.headers.push_back("x-amz-security-token: " + token);
}

Request S3Store::request(std::string method, const std::string& path, const std::string& query,
                         const Payload& payload) const {
  for (const std::string_view part : split(path, "/")) {
    // libcurl would resolve these, and so reach another key.
    if (part == "." || part == "..") fail("use", path, "a key may not have . or .. as a part");
  }
  Request made = signed_;
  made.method = std::move(method);
  made.url += '/' + percent_encoded(path, "/") + (query.empty() ? "" : "?") + query;
  made.payload = payload;
  return made;
}

Request S3Store::request_for(const std::string& path) const {
  return sent_to(bucket_region(), request("GET", path));
}

std::string S3Store::bucket_url(const std::string& region) const {
  if (!endpoint_.empty()) return endpoint_ + '/' + url_.host;
  const std::string host =
      fmt::format("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
  // Amazon's certificate covers no bucket with a dot.
  return url_.host.find('.') == std::string::npos ? fmt::format("https://{}.{}", url_.host, host)
                                                  : fmt::format("https://{}/{}", host, url_.host);
}

std::string S3Store::bucket_region() const {
  const std::scoped_lock lock(region_mutex_);
  return region_;
}

Request S3Store::sent_to(const std::string& region, Request request) const {
  if (request.url.starts_with(signed_.url + '/')) {
    request.url.replace(0, signed_.url.size(), bucket_url(region));
  }
  if (!request.s3_region.empty()) request.s3_region = region;
  return request;
}

Reply S3Store::call_once(const Request& request, const Control* control) {
  const std::string assumed = bucket_region();
  Reply reply = Store::call_once(sent_to(assumed, request), control);
  if (const std::string named = region_named_by(reply); !named.empty() && named != assumed) {
    reply = Store::call_once(sent_to(named, request), control);
    const std::scoped_lock lock(region_mutex_);
    region_ = named;
  }
  if (has_broken_off(request, reply)) {
    reply.fault = Reply::kBroken;
    reply.fault_text = "the server gave up";
  }
  return reply;
}

// The server's own message may quote the key and the signature.
std::string S3Store::detail_of(const Reply& reply) const {
  const std::string code = visible(xml_text(reply.body, "Code"), 60);
  return reply.status == 403 ? (code.empty() ? "denied" : code) +
                                   "; check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
                             : code;
}

std::optional<Object> S3Store::find(const std::string& path, const Control* control) {
  const Reply reply = call(request("HEAD", path), control);
  // Some servers answer for a folder, but give it no tag.
  if (reply.status == 404 || (reply.ok() && reply.header("etag").size() <= 2)) return std::nullopt;
  if (reply.ok()) return Object{path, reply.length, reply.header("etag"), last_modified(reply)};
  if (reply.fault != Reply::kNone || reply.is_busy()) require(reply, "read", path);
  return find_by_range(path, control);  // Only the reply to a GET says what is wrong.
}

std::optional<std::vector<Entry>> S3Store::list(const std::string& folder, const Control* control) {
  return list_from(folder, "", control);
}

std::optional<std::vector<Entry>> S3Store::list_from(const std::string& folder,
                                                     const std::string& first,
                                                     const Control* control) {
  std::vector<Entry> entries;
  const auto name_in = [&](const std::string& key) {
    return key.substr(std::min(folder.size(), key.size()));
  };
  for (std::string next;;) {
    std::string query = next + "delimiter=%2F&list-type=2&prefix=" + percent_encoded(folder);
    if (next.empty() && first.size() > 1) {
      query += "&start-after=" + percent_encoded(folder + first.substr(0, first.size() - 1));
    }
    const Reply page = require(call(request("GET", "", query), control), "list", folder);
    // A proxy's page, or half a list, must not pass for a folder with fewer files.
    if (page.body.find("</ListBucket") == std::string::npos) {
      fail("list", folder, "the reply is not a whole list of S3's; check AWS_ENDPOINT_URL");
    }
    for (const std::string_view element : xml_elements(page.body, "Contents")) {
      const std::string key = xml_text(element, "Key");
      if (key.ends_with('/')) continue;  // Marks a folder.
      const std::uint64_t size = std::strtoull(xml_text(element, "Size").c_str(), nullptr, 10);
      std::tm time{};
      const bool has_time = strptime(xml_text(element, "LastModified").c_str(), "%Y-%m-%dT%H:%M:%S",
                                     &time) != nullptr;
      entries.push_back({.name = name_in(key),
                         .may_be_file = true,
                         .object = Object{key, size, xml_text(element, "ETag"),
                                          time_at(has_time ? timegm(&time) : -1)}});
    }
    for (const std::string_view element : xml_elements(page.body, "CommonPrefixes")) {
      const std::string name = name_in(xml_text(element, "Prefix"));
      entries.push_back({.name = name.substr(0, name.size() - 1), .may_be_folder = true});
    }
    if (xml_text(page.body, "IsTruncated") != "true") return entries;
    const std::string token = xml_text(page.body, "NextContinuationToken");
    if (token.empty()) fail("list", folder, "the server cut its list short");
    next = "continuation-token=" + percent_encoded(token) + '&';
  }
}

std::string S3Store::read(const Object& object, std::uint64_t offset, std::size_t count,
                          const Control* control) {
  return read_by_range(object, offset, count, control);
}

void S3Store::write(const std::string& path, const Payload& payload, const Control* control) {
  if (payload.size <= kUploadPartBytes || payload.file < 0) {
    require(call(request("PUT", path, "", payload), control), "write", path);
    return;
  }
  write_in_parts(
      path, payload.size, control, [&](Request part, std::uint64_t offset, std::uint64_t size) {
        part.payload = {.file = payload.file, .offset = payload.offset + offset, .size = size};
        return require(call(part, control), "write", path).header("etag");
      });
}

bool S3Store::try_to_create(const std::string& path, std::string_view bytes,
                            const Control* control) {
  Request put = request("PUT", path, "", Payload::of(bytes));
  put.headers.emplace_back("If-None-Match: *");
  Reply reply = call(put, control);
  // Another request for the key is under way, and it is not yet known who wins.
  for (unsigned made = 1; made < kAttempts && reply.status == kConflict; ++made) {
    pause_after(made, control);
    reply = call(put, control);
  }
  if (reply.status == kPreconditionFailed) return false;
  if (reply.status == kNotImplemented) {
    fail("write", path, "the server lacks conditional puts (If-None-Match), which a table needs");
  }
  require(std::move(reply), "write", path);
  return true;
}

void S3Store::remove(const std::string& path, const Control* control) {
  Reply reply = call(request("DELETE", path), control);
  if (reply.status != 404) require(std::move(reply), "remove", path);
}

void S3Store::remove_folder(const std::string& folder, const Control* control) {
  const std::vector<Entry> entries = list(folder, control).value_or(std::vector<Entry>());
  for (const Entry& entry : entries) {
    if (entry.may_be_folder) remove_folder(folder + entry.name + '/', control);
  }
  parallel_for(kRemovalThreads, entries.size(), [&](std::size_t at) {
    if (entries[at].may_be_file) remove(folder + entries[at].name, control);
  });
}

// One request copies at most 5 GiB, and is silent for long well below that.
void S3Store::move(const std::string& from, const std::string& to, const Control* control) {
  const std::optional<Object> source = find(from, control);
  if (!source) fail("read", from, "it is gone");
  const auto copy = [&](Request put) {
    put.headers.push_back("x-amz-copy-source: " +
                          percent_encoded('/' + url_.host + '/' + from, "/"));
    std::string tag = xml_text(require(call(put, control), "write", to).body, "ETag");
    if (tag.empty()) fail("write", to, "the copy was not completed");
    return tag;
  };
  const std::uint64_t total = source->size.value_or(0);
  if (total <= kUploadPartBytes) {
    copy(request("PUT", to));
    return;
  }
  write_in_parts(to, total, control, [&](Request part, std::uint64_t offset, std::uint64_t size) {
    part.headers.push_back("x-amz-copy-source-range: bytes=" + range_text(offset, size));
    return copy(std::move(part));
  });
}

void S3Store::write_in_parts(const std::string& path, std::uint64_t size, const Control* control,
                             const PutPart& put_part) {
  const std::uint64_t part_bytes = std::max(kUploadPartBytes, size / kMostUploadParts + 1);
  std::vector<std::string> parts((size + part_bytes - 1) / part_bytes);
  const Reply begun = require(call(request("POST", path, "uploads="), control), "write", path);
  const std::string upload = "uploadId=" + percent_encoded(xml_text(begun.body, "UploadId"));
  try {
    parallel_for(kUploadThreads, parts.size(), [&](std::size_t at) {
      const std::string tag =
          put_part(request("PUT", path, fmt::format("partNumber={}&{}", at + 1, upload)),
                   at * part_bytes, std::min(part_bytes, size - at * part_bytes));
      parts[at] =
          fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", at + 1, tag);
    });
    std::string xml = "<CompleteMultipartUpload>";
    for (const std::string& part : parts) xml += part;
    xml += "</CompleteMultipartUpload>";
    const Reply done =
        require(call(request("POST", path, upload, Payload::of(xml)), control), "write", path);
    if (done.body.find("<CompleteMultipartUploadResult") == std::string::npos) {
      fail("write", path, "the upload was not completed");
    }
  } catch (...) {
    Request abandon = request("DELETE", path, upload);  // Its parts would be billed.
    abandon.timeout = std::chrono::seconds(2);
    call(abandon, nullptr, 1);
    throw;
  }
}

}  // namespace cleave::remote
