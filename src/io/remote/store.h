#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/control.h"
#include "io/remote/connection.h"
#include "io/url.h"

namespace cleave::remote {

/// A file on a server, as it was when it was found.
struct Object {
  std::string path;
  std::optional<std::uint64_t> size;  ///< Absent if it can only be read from front to back.
  std::string stamp;                  ///< Differs after a change.
  std::optional<std::chrono::system_clock::time_point> modified;
};

struct Entry {
  std::string name;
  bool may_be_folder = false;
  bool may_be_file = false;
  std::optional<Object> object;  ///< If the listing tells enough.
};

/// The files of one server or bucket. Paths have no leading slash and no escapes; those of folders
/// are empty or end with a slash. Any thread may call. Errors hold no credentials.
class Store {
 public:
  Store(Url url, unsigned most_connections) : url_(std::move(url)), unused_(most_connections) {}
  virtual ~Store() = default;

  /// The path of the URL that the store was opened with.
  [[nodiscard]] virtual std::string start() const { return url_.path; }
  [[nodiscard]] std::string name_of(const std::string& path) const;

  /// Absent if there is no such file.
  virtual std::optional<Object> find(const std::string& path, const Control* control) = 0;

  /// Absent if there is no such folder.
  virtual std::optional<std::vector<Entry>> list(const std::string& folder,
                                                 const Control* control) = 0;

  /// As `list`, but may leave out the names that sort before `first`.
  virtual std::optional<std::vector<Entry>> list_from(const std::string& folder,
                                                      const std::string& /*first*/,
                                                      const Control* control) {
    return list(folder, control);
  }

  /// Exactly `count` bytes. Throws if the object has changed.
  virtual std::string read(const Object& object, std::uint64_t offset, std::size_t count,
                           const Control* control) = 0;

  /// The request for all of a file.
  [[nodiscard]] virtual Request request_for(const std::string& path) const = 0;

  [[noreturn]] void fail(std::string_view action, const std::string& path,
                         std::string_view cause) const;
  [[noreturn]] void fail_as_changed(const std::string& path) const;

  static constexpr unsigned kAttempts = 4;
  static bool is_worth_retrying(const Reply& reply);

 protected:
  /// Tries again after faults that may pass, so `request` must be safe to repeat.
  Reply call(const Request& request, const Control* control, unsigned attempts = kAttempts);

  /// `reply` if it is ok.
  Reply require(Reply reply, std::string_view action, const std::string& path) const;

  /// What the server says is wrong, to follow the status.
  [[nodiscard]] virtual std::string detail_of(const Reply& /*reply*/) const { return ""; }

  /// `find` and `read` for servers that speak HTTP's ranges.
  std::optional<Object> find_by_range(const std::string& path, const Control* control);
  std::string read_by_range(const Object& object, std::uint64_t offset, std::size_t count,
                            const Control* control);

  /// `read` for servers whose replies do not say which version they come from.
  std::string read_and_look_again(const Object& object, Request request, std::size_t count,
                                  const Control* control);

  virtual Reply call_once(const Request& request, const Control* control);

  Url url_;

 private:
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Connection>> idle_;
  unsigned unused_;
};

/// S3 or HDFS.
class WritableStore : public Store {
 public:
  using Store::Store;

  /// All of a file, or nothing if there is none.
  std::optional<std::string> get(const std::string& path, const Control* control);

  /// Creates or replaces a file, whole or not at all.
  virtual void write(const std::string& path, const Payload& payload, const Control* control) = 0;

  /// Creates a file whole, or returns false if the path holds other bytes. Of several writers that
  /// race with different bytes, one wins. If this throws, the file may be there or not.
  bool create(const std::string& path, std::string_view bytes, const Control* control);

  /// Succeeds also if there is no such file.
  virtual void remove(const std::string& path, const Control* control) = 0;

  /// With all in it.
  virtual void remove_folder(const std::string& folder, const Control* control) = 0;

  /// Brings a file to the new path `to` within the server. It may stay at `from` too.
  virtual void move(const std::string& from, const std::string& to, const Control* control) = 0;

 private:
  /// False if the server says that the path is taken.
  virtual bool try_to_create(const std::string& path, std::string_view bytes,
                             const Control* control) = 0;
};

/// None for the negative number by which libcurl says that it does not know.
std::optional<std::chrono::system_clock::time_point> time_at(std::int64_t seconds);

/// From a reply's `Last-Modified`.
std::optional<std::chrono::system_clock::time_point> last_modified(const Reply& reply);

/// `first-last`
std::string range_text(std::uint64_t offset, std::size_t count);

/// These throw a usage error for a scheme that cleave does not read, or write.
std::shared_ptr<Store> open_store(const std::string& location);
std::shared_ptr<WritableStore> open_writable_store(const std::string& location);

/// Whether `location` is a URL on S3 or HDFS.
bool is_writable(std::string_view location);

std::shared_ptr<Store> ftp_store(Url url);
std::shared_ptr<WritableStore> webhdfs_store(Url url);

}  // namespace cleave::remote
