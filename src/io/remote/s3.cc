#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "core/pipeline.h"
#include "core/strings.h"
#include "io/remote/aws_settings.h"
#include "io/remote/store.h"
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

// The bucket's region if the reply redirects there, or else empty. The region becomes part of a
// host name, so it is validated.
std::string region_named_by(const Reply& reply) {
  if (reply.status != 301 && reply.status != 307 && reply.status != 400) return "";
  std::string region = reply.header("x-amz-bucket-region");
  if (region.empty()) region = xml_text(reply.body, "Region");
  return RE2::FullMatch(region, "[a-z0-9-]{1,40}") ? region : "";
}

// S3 answers a copy, or the completion of an upload, with 200 before it knows the outcome. A
// failure then shows only in the body.
bool has_failed_late(const Request& request, const Reply& reply) {
  if (reply.status == 400) return xml_text(reply.body, "Code") == "RequestTimeout";
  return reply.status == 200 && request.method != "GET" &&
         !xml_elements(reply.body, "Error").empty();
}

/// One bucket. The endpoint, region and keys come from `aws_settings`, until the server names
/// another region.
class S3Store final : public WritableStore {
 public:
  explicit S3Store(Url url) : WritableStore(std::move(url)) {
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
    base_.url = bucket_url(region);
    base_.user = key;
    if (base_.user.empty()) return;
    base_.password = secret;
    base_.s3_region = region;
    base_.headers = {"x-amz-content-sha256: UNSIGNED-PAYLOAD"};
    if (!token.empty()) base_.headers.push_back("x-amz-security-token: " + token);
  }

  std::optional<Object> find(const std::string& path, const Control* control) override {
    const Reply reply = call(request("HEAD", path), control);
    // Some servers answer HEAD for a folder too, but with an empty ETag.
    if (reply.status == 404 || (reply.ok() && reply.header("etag").size() <= 2))
      return std::nullopt;
    if (reply.ok()) return Object{path, reply.length, reply.header("etag"), last_modified(reply)};
    if (reply.fault != Reply::kNone || reply.is_busy()) require(reply, "read", path);
    return find_by_range(path, control);  // Only the reply to a GET says what is wrong.
  }

  std::optional<std::vector<Entry>> list_from(const std::string& folder, const std::string& first,
                                              const Control* control) override {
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
        const bool has_time = strptime(xml_text(element, "LastModified").c_str(),
                                       "%Y-%m-%dT%H:%M:%S", &time) != nullptr;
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

  [[nodiscard]] Request request_for(const std::string& path) const override {
    return in_region(bucket_region(), request("GET", path));
  }

  void write(const std::string& path, const Payload& payload, const Control* control) override {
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

  void remove(const std::string& path, const Control* control) override {
    Reply reply = call(request("DELETE", path), control);
    if (reply.status != 404) require(std::move(reply), "remove", path);
  }

  void remove_folder(const std::string& folder, const Control* control) override {
    const std::vector<Entry> entries = list(folder, control).value_or(std::vector<Entry>());
    for (const Entry& entry : entries) {
      if (entry.may_be_folder) remove_folder(folder + entry.name + '/', control);
    }
    parallel_for(kRemovalThreads, entries.size(), [&](std::size_t at) {
      if (entries[at].may_be_file) remove(folder + entries[at].name, control);
    });
  }

  // Large files are copied in parts: one request copies at most 5 GiB, and would time out sooner.
  void move(const std::string& from, const std::string& to, const Control* control) override {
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

 private:
  /// Completes and sends the request for one part of a file, and returns the part's ETag.
  using PutPart = std::function<std::string(Request, std::uint64_t offset, std::uint64_t size)>;

  bool try_to_create(const std::string& path, std::string_view bytes,
                     const Control* control) override {
    Request put = request("PUT", path, "", Payload::of(bytes));
    put.headers.emplace_back("If-None-Match: *");
    Reply reply = call(put, control);
    // A conflict means that another write to the key is in progress, and either may still win.
    for (unsigned made = 1; made < kAttempts && reply.status == kConflict; ++made) {
      back_off(made, control);
      reply = call(put, control);
    }
    if (reply.status == kPreconditionFailed) return false;
    if (reply.status == kNotImplemented) {
      fail("write", path, "the server lacks conditional puts (If-None-Match), which a table needs");
    }
    require(std::move(reply), "write", path);
    return true;
  }

  void write_in_parts(const std::string& path, std::uint64_t size, const Control* control,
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
      try_to_clean_up(request("DELETE", path, upload));  // Abandoned parts would be billed.
      throw;
    }
  }

  [[nodiscard]] Request request(std::string method, const std::string& path,
                                const std::string& query = "", const Payload& payload = {}) const {
    for (const std::string_view part : split(path, "/")) {
      // libcurl would resolve these, and so reach another key.
      if (part == "." || part == "..") fail("use", path, "a key may not have . or .. as a part");
    }
    Request made = base_;
    made.method = std::move(method);
    made.url += '/' + percent_encoded(path, "/") + (query.empty() ? "" : "?") + query;
    made.payload = payload;
    return made;
  }

  [[nodiscard]] std::string bucket_url(const std::string& region) const {
    if (!endpoint_.empty()) return endpoint_ + '/' + url_.host;
    const std::string host =
        fmt::format("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
    // Amazon's certificate covers no bucket with a dot.
    return url_.host.find('.') == std::string::npos ? fmt::format("https://{}.{}", url_.host, host)
                                                    : fmt::format("https://{}/{}", host, url_.host);
  }

  [[nodiscard]] std::string bucket_region() const {
    const std::scoped_lock lock(region_mutex_);
    return region_;
  }

  [[nodiscard]] Request in_region(const std::string& region, Request request) const {
    if (request.url.starts_with(base_.url + '/')) {
      request.url.replace(0, base_.url.size(), bucket_url(region));
    }
    if (!request.s3_region.empty()) request.s3_region = region;
    return request;
  }

  Reply call_once(const Request& request, const Control* control) override {
    const std::string assumed = bucket_region();
    Reply reply = Store::call_once(in_region(assumed, request), control);
    if (const std::string named = region_named_by(reply); !named.empty() && named != assumed) {
      reply = Store::call_once(in_region(named, request), control);
      const std::scoped_lock lock(region_mutex_);
      region_ = named;
    }
    if (has_failed_late(request, reply)) {
      reply.fault = Reply::kBroken;
      reply.fault_text = "the server gave up";
    }
    return reply;
  }

  // Only the code is shown, since the server's message may quote the access key and the signature.
  [[nodiscard]] std::string detail_of(const Reply& reply) const override {
    const std::string code = visible(xml_text(reply.body, "Code"), 60);
    return reply.status == 403 ? (code.empty() ? "denied" : code) +
                                     "; check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
                               : code;
  }

  std::string endpoint_;
  Request base_;  ///< What all requests share. Its URL is the bucket's in the configured region.
  mutable std::mutex region_mutex_;
  std::string region_;
};

}  // namespace

std::shared_ptr<WritableStore> s3_store(Url url) {
  return std::make_shared<S3Store>(std::move(url));
}

}  // namespace cleave::remote
