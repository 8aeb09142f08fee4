#include "io/remote/store.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <charconv>

#include "core/strings.h"

namespace cleave::remote {
namespace {

constexpr std::string_view kWrongBytes = "the server sent other bytes than those asked for";
constexpr long kPartialContent = 206;
constexpr long kRangeNotSatisfiable = 416;
constexpr std::size_t kErrorPageBytes = 64 << 10;

std::string stamp_of(const Reply& reply) {
  const std::string tag = reply.header("etag");
  return tag.empty() ? reply.header("last-modified") : tag;
}

class HttpStore final : public Store {
 public:
  explicit HttpStore(Url url) : Store(std::move(url)) {}

  std::optional<Object> find(const std::string& path, const Control* control) override {
    return find_by_range(path, control);
  }

  std::optional<std::vector<Entry>> list_from(const std::string& /*folder*/,
                                              const std::string& /*first*/,
                                              const Control* /*control*/) override {
    return std::nullopt;
  }

  [[nodiscard]] Request request_for(const std::string& path) const override {
    const std::string target = url_.query.empty() ? path : path + '?' + url_.query;
    return {.url = url_.origin() + '/' + percent_encoded(target, "%/?:@!$&'()*+,;=[]"),
            .user = url_.user,
            .password = url_.password,
            .reads_netrc = url_.password.empty(),
            .follows_redirects = true};
  }
};

[[noreturn]] void refuse_scheme(std::string_view scheme, std::string_view action,
                                std::string_view known) {
  throw Error(ErrorKind::kUsage,
              fmt::format("cleave does not {} {}:// URLs, only {}", action, scheme, known));
}

}  // namespace

std::string Store::name_of(const std::string& path) const { return url_.origin() + '/' + path; }

void Store::fail(std::string_view action, const std::string& path, std::string_view cause) const {
  throw Error(ErrorKind::kIo,
              fmt::format("cannot {} {}: {}", action, visible(name_of(path)), cause),
              {.file = name_of(path)});
}

void Store::fail_as_changed(const std::string& path) const {
  fail("read", path, "it changed while it was being read; try again");
}

bool Store::is_transient(const Reply& reply) {
  return reply.fault == Reply::kUnreachable || reply.fault == Reply::kBroken || reply.is_busy();
}

Reply Store::call_once(const Request& request, const Control* control) {
  std::unique_ptr<Connection> connection;
  {
    std::unique_lock lock(mutex_);
    returned_.wait(lock, [&] { return free_slots_ > 0; });
    --free_slots_;
    if (!idle_.empty()) {
      connection = std::move(idle_.back());
      idle_.pop_back();
    }
  }
  const auto give_back = [&](std::unique_ptr<Connection> healthy) {
    const std::scoped_lock lock(mutex_);
    if (healthy) idle_.push_back(std::move(healthy));
    ++free_slots_;
    returned_.notify_one();
  };
  try {
    if (!connection) connection = std::make_unique<Connection>();
    Reply reply = connection->perform(request, control);
    give_back(std::move(connection));
    return reply;
  } catch (...) {
    give_back(nullptr);
    throw;
  }
}

Reply Store::call(const Request& request, const Control* control, unsigned attempts) {
  Reply reply = call_once(request, control);
  for (unsigned made = 1; made < attempts && is_transient(reply); ++made) {
    back_off(made, control, reply.retry_after());
    reply = call_once(request, control);
  }
  return reply;
}

void Store::try_to_clean_up(Request request) {
  request.timeout = std::chrono::seconds(2);
  call_once(request, nullptr);
}

Reply Store::require(Reply reply, std::string_view action, const std::string& path) const {
  if (reply.ok()) return reply;
  const std::string detail = detail_of(reply);
  fail(action, path, detail.empty() ? reply.cause() : reply.cause() + ", " + detail);
}

// This avoids HEAD, because a URL that was presigned for GET does not allow it.
std::optional<Object> Store::find_by_range(const std::string& path, const Control* control) {
  Request request = request_for(path);
  request.range = range_text(0, 1);
  request.most_bytes = kErrorPageBytes;
  const Reply reply = call(request, control);
  if (reply.status == 404) return std::nullopt;
  Object object{.path = path, .stamp = stamp_of(reply), .modified = last_modified(reply)};
  if (reply.status == 200 || reply.status == kRangeNotSatisfiable) return object;
  const std::string range = require(reply, "read", path).header("content-range");
  const std::string_view total = std::string_view(range).substr(range.find('/') + 1);
  std::uint64_t size = 0;
  // Without a stamp, two ranges might come from two versions.
  if (std::from_chars(total.data(), total.data() + total.size(), size).ec == std::errc() &&
      !object.stamp.empty()) {
    object.size = size;
  }
  return object;
}

std::string Store::read(const Object& object, std::uint64_t offset, std::size_t count,
                        const Control* control) {
  Request request = request_for(object.path);
  std::string bytes;
  while (bytes.size() < count) {  // A server may send less than the range.
    const std::uint64_t first = offset + bytes.size();
    request.range = range_text(first, count - bytes.size());
    request.most_bytes = count + kErrorPageBytes;
    Reply reply = call(request, control);
    if (reply.status == 404 || reply.status == kRangeNotSatisfiable ||
        (reply.status / 100 == 2 && stamp_of(reply) != object.stamp)) {
      fail_as_changed(object.path);
    }
    if (reply.status != 200) reply = require(std::move(reply), "read", object.path);
    const std::string range = reply.header("content-range");
    const bool is_whole = reply.status == 200 && reply.ok() && first == 0 &&
                          reply.body.size() == count && count == object.size;
    if (!is_whole) {
      if (reply.status != kPartialContent || reply.body.size() > count - bytes.size() ||
          !range.starts_with("bytes " + range_text(first, reply.body.size()) + '/') ||
          reply.body.empty()) {
        fail("read", object.path, kWrongBytes);
      }
      if (!range.ends_with(fmt::format("/{}", object.size.value_or(0)))) {
        fail_as_changed(object.path);
      }
    }
    bytes = bytes.empty() ? std::move(reply.body) : std::move(bytes) + reply.body;
  }
  return bytes;
}

std::string Store::read_and_recheck(const Object& object, Request request, std::size_t count,
                                    const Control* control) {
  request.most_bytes = count + kErrorPageBytes;
  Reply reply = call(request, control);
  if (!is_transient(reply)) {
    const std::optional<Object> now = find(object.path, control);
    if (!now || now->size != object.size || now->stamp != object.stamp) {
      fail_as_changed(object.path);
    }
  }
  reply = require(std::move(reply), "read", object.path);
  if (reply.body.size() != count) fail("read", object.path, kWrongBytes);
  return std::move(reply.body);
}

std::optional<std::chrono::system_clock::time_point> time_at(std::int64_t seconds) {
  if (seconds < 0) return std::nullopt;
  return std::chrono::system_clock::from_time_t(seconds);
}

std::optional<std::chrono::system_clock::time_point> last_modified(const Reply& reply) {
  return time_at(curl_getdate(reply.header("last-modified").c_str(), nullptr));
}

std::string range_text(std::uint64_t offset, std::size_t count) {
  return fmt::format("{}-{}", offset, offset + count - 1);
}

std::optional<std::string> WritableStore::get(const std::string& path, const Control* control) {
  Request request = request_for(path);
  request.most_bytes = SIZE_MAX;
  Reply reply = call(request, control);
  if (reply.status == 404) return std::nullopt;
  return require(std::move(reply), "read", path).body;
}

// A file with the same bytes counts as ours: an attempt whose reply was lost may have created it.
bool WritableStore::create(const std::string& path, std::string_view bytes,
                           const Control* control) {
  if (try_to_create(path, bytes, control)) return true;
  const std::optional<std::string> present = get(path, control);
  if (!present) fail("write", path, "the server will not create it, though there is no such file");
  return *present == bytes;
}

std::shared_ptr<Store> open_store(const std::string& location) {
  const std::string scheme = scheme_of(location);
  if (is_http_url(location)) return std::make_shared<HttpStore>(Url(location));
  if (scheme == "ftp" || scheme == "sftp") return ftp_store(Url(location));
  if (is_writable(location)) return open_writable_store(location);
  refuse_scheme(scheme, "read", "s3, hdfs, webhdfs, http, https, ftp, sftp and file");
}

std::shared_ptr<WritableStore> open_writable_store(const std::string& location) {
  const std::string scheme = scheme_of(location);
  if (!is_writable(location)) refuse_scheme(scheme, "write to", "s3, hdfs, webhdfs and file");
  if (scheme.ends_with("hdfs")) return webhdfs_store(Url(location));
  return s3_store(Url(location));
}

bool is_writable(std::string_view location) {
  const std::string scheme = scheme_of(location);
  return scheme == "s3" || scheme == "s3a" || scheme == "hdfs" || scheme == "webhdfs" ||
         scheme == "swebhdfs";
}

}  // namespace cleave::remote
