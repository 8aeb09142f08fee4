#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "core/pipeline.h"
#include "core/strings.h"
#include "io/remote/aws/bucket_address.h"
#include "io/remote/aws/content_md5.h"
#include "io/remote/aws/credentials.h"
#include "io/remote/store.h"
#include "io/xml.h"

namespace cleave::remote {
namespace {

constexpr std::uint64_t kUploadPartBytes = 16 << 20;
constexpr std::uint64_t kMostUploadParts = 10'000;
constexpr unsigned kUploadThreads = 4;
constexpr unsigned kRemovalThreads = 16;
constexpr long kConflict = 409;
constexpr long kPreconditionFailed = 412;
constexpr long kNotImplemented = 501;
constexpr const char* kTokenHeader = "x-amz-security-token: ";
constexpr const char* kUnsignedHeader = "x-amz-content-sha256: UNSIGNED-PAYLOAD";

// Every server that speaks S3 knows Content-MD5. Many refuse Amazon's newer checksums.
void attach(Request& request, const Payload& payload) {
  request.payload = payload;
  if (payload.size > 0) request.headers.push_back("Content-MD5: " + content_md5(payload));
}

// A body that is not XML, such as a proxy's error page, simply lacks the elements that we look for.
// During a long operation a server sends blanks to keep the connection, even before the XML.
XmlDocument xml_of(const Reply& reply) {
  const std::string_view body = reply.body;
  return parse_xml(body.substr(std::min(body.size(), body.find_first_not_of(" \t\r\n"))));
}

std::string xml_text(const Reply& reply, std::string_view name) {
  return xml_of(reply).root.text_of(name);
}

// The bucket's region if the reply redirects there, or else empty. The region becomes part of a
// host name, so it is validated.
std::string region_named_by(const Reply& reply) {
  if (reply.status != 301 && reply.status != 307 && reply.status != 400) return "";
  std::string region = reply.header("x-amz-bucket-region");
  if (region.empty()) region = xml_text(reply, "Region");
  return RE2::FullMatch(region, "[a-z0-9-]{1,40}") ? region : "";
}

// S3 answers a copy, or the completion of an upload, with 200 before it knows the outcome. A
// failure then shows only in the body.
bool has_failed_late(const Request& request, const Reply& reply) {
  if (reply.status == 400) {  // BadDigest says that the bytes were damaged on their way.
    const std::string code = xml_text(reply, "Code");
    return code == "RequestTimeout" || code == "BadDigest";
  }
  return reply.status == 200 && request.method != "GET" &&
         xml_of(reply).root.find("Error") != nullptr;
}

void add_entries(const XmlElement& page, const std::string& folder, std::vector<Entry>& entries) {
  const bool is_escaped = page.text_of("EncodingType") == "url";
  for (const XmlElement& element : page.children) {
    std::string key = element.text_of(element.name == "Contents" ? "Key" : "Prefix");
    if (is_escaped) {
      std::ranges::replace(key, '+', ' ');
      key = percent_decoded(key);
    }
    const std::string name = key.substr(std::min(folder.size(), key.size()));
    if (element.name == "CommonPrefixes") {
      entries.push_back({.name = name.substr(0, name.size() - 1), .may_be_folder = true});
    } else if (element.name == "Contents" && !key.ends_with('/')) {  // Else it marks a folder.
      const std::uint64_t size = std::strtoull(element.text_of("Size").c_str(), nullptr, 10);
      std::tm time{};
      const bool has_time =
          strptime(element.text_of("LastModified").c_str(), "%Y-%m-%dT%H:%M:%S", &time) != nullptr;
      const Object object{key, size, element.text_of("ETag"),
                          time_at(has_time ? timegm(&time) : -1)};
      entries.push_back({.name = name, .may_be_file = true, .object = object});
    }
  }
}

/// One bucket. Its region is that of the settings, until the server names another.
class S3Store final : public WritableStore {
 public:
  S3Store(Url url, const AwsConfig& config)
      : WritableStore(std::move(url)),
        address_(config, url_.host),
        credentials_(AwsCredentials::of(config)),
        region_(config.region()) {
    base_.url = address_.url(region_);
    base_.ca_file = config.setting("ca_bundle");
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
    for (std::string next;;) {
      // Keys are escaped, since they may hold control characters that XML cannot.
      std::string query =
          next + "delimiter=%2F&encoding-type=url&list-type=2&prefix=" + percent_encoded(folder);
      if (next.empty() && first.size() > 1) {
        query += "&start-after=" + percent_encoded(folder + first.substr(0, first.size() - 1));
      }
      const auto [page, error] =
          xml_of(require(call(request("GET", "", query), control), "list", folder));
      // A proxy's page, or half a list, must not pass for a folder with fewer files.
      const bool is_list = page.name.starts_with("ListBucket");
      if (!is_list || !error.empty()) {
        fail("list", folder,
             fmt::format("the reply is not a whole list of S3's{}; check AWS_ENDPOINT_URL",
                         is_list ? " (" + error + ')' : ""));
      }
      add_entries(page, folder, entries);
      if (page.text_of("IsTruncated") != "true") return entries;
      const std::string token = page.text_of("NextContinuationToken");
      if (token.empty()) fail("list", folder, "the server cut its list short");
      next = "continuation-token=" + percent_encoded(token) + '&';
    }
  }

  [[nodiscard]] Request request_for(const std::string& path) const override {
    return signed_for(bucket_region(), credentials_->keys(), request("GET", path));
  }

  void write(const std::string& path, const Payload& payload, const Control* control) override {
    if (payload.size <= kUploadPartBytes || payload.file < 0) {
      require(call(request("PUT", path, "", payload), control), "write", path);
      return;
    }
    write_in_parts(
        path, payload.size, control, [&](Request part, std::uint64_t offset, std::uint64_t size) {
          attach(part, {.file = payload.file, .offset = payload.offset + offset, .size = size});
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
      std::string tag = xml_text(require(call(put, control), "write", to), "ETag");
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
    const std::string upload = "uploadId=" + percent_encoded(xml_text(begun, "UploadId"));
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
      if (xml_of(done).root.find("CompleteMultipartUploadResult") == nullptr) {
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
    attach(made, payload);
    return made;
  }

  [[nodiscard]] std::string bucket_region() const {
    const std::scoped_lock lock(region_mutex_);
    return region_;
  }

  [[nodiscard]] Request signed_for(const std::string& region, const AwsKeys& keys,
                                   Request request) const {
    if (request.url.starts_with(base_.url + '/')) {
      request.url.replace(0, base_.url.size(), address_.url(region));
    }
    if (keys.id.empty()) return request;
    request.user = keys.id;
    request.password = keys.secret;
    request.s3_region = region;
    std::erase_if(request.headers, [](const std::string& header) {
      return header.starts_with(kTokenHeader) || header == kUnsignedHeader;
    });
    request.headers.emplace_back(kUnsignedHeader);
    if (!keys.token.empty()) request.headers.push_back(kTokenHeader + keys.token);
    return request;
  }

  Reply call_once(const Request& request, const Control* control) override {
    std::string region = bucket_region();
    const AwsKeys keys = credentials_->keys();
    Reply reply = Store::call_once(signed_for(region, keys, request), control);
    if (const std::string named = region_named_by(reply); !named.empty() && named != region) {
      region = named;
      reply = Store::call_once(signed_for(region, keys, request), control);
      const std::scoped_lock lock(region_mutex_);
      region_ = region;
    }
    if (reply.status / 100 == 4 && xml_text(reply, "Code") == "ExpiredToken") {
      const AwsKeys fresh = credentials_->keys_after(keys);
      if (fresh != keys) reply = Store::call_once(signed_for(region, fresh, request), control);
    }
    if (has_failed_late(request, reply)) {
      reply.fault = Reply::kBroken;
      reply.fault_text = "the server gave up";
    }
    return reply;
  }

  // Only the code is shown, since the server's message may quote the access key and the signature.
  [[nodiscard]] std::string detail_of(const Reply& reply) const override {
    const std::string code = visible(xml_text(reply, "Code"), 60);
    if (reply.status != 403) return code;
    return fmt::format(
        "{}; {}", code.empty() ? "denied" : code,
        credentials_->keys().id.empty()
            ? "no AWS credentials were found, so set AWS_PROFILE or AWS_ACCESS_KEY_ID"
            : "check the AWS credentials and what they allow");
  }

  BucketAddress address_;
  std::shared_ptr<AwsCredentials> credentials_;
  Request base_;  ///< What all requests share. Its URL is the bucket's in the configured region.
  mutable std::mutex region_mutex_;
  std::string region_;
};

}  // namespace

std::shared_ptr<WritableStore> s3_store(Url url) {
  if (!(url.user + url.password + url.port + url.query).empty()) {
    throw Error(ErrorKind::kUsage,
                "an S3 URL is s3://bucket/key and no more; set AWS_ACCESS_KEY_ID, "
                "AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL for the rest");
  }
  return std::make_shared<S3Store>(std::move(url), AwsConfig());
}

}  // namespace cleave::remote
