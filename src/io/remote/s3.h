#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/remote/store.h"

namespace cleave::remote {

/// One bucket. The endpoint, region and keys are those of `aws_settings`, until the server names
/// another region.
class S3Store final : public WritableStore {
 public:
  explicit S3Store(Url url);

  std::optional<Object> find(const std::string& path, const Control* control) override;
  std::optional<std::vector<Entry>> list(const std::string& folder,
                                         const Control* control) override;
  std::optional<std::vector<Entry>> list_from(const std::string& folder, const std::string& first,
                                              const Control* control) override;
  std::string read(const Object& object, std::uint64_t offset, std::size_t count,
                   const Control* control) override;
  [[nodiscard]] Request request_for(const std::string& path) const override;
  void write(const std::string& path, const Payload& payload, const Control* control) override;
  void remove(const std::string& path, const Control* control) override;
  void remove_folder(const std::string& folder, const Control* control) override;
  void move(const std::string& from, const std::string& to, const Control* control) override;

 private:
  /// Completes and sends the request for some bytes of a file, and returns their tag.
  using PutPart = std::function<std::string(Request, std::uint64_t offset, std::uint64_t size)>;

  bool try_to_create(const std::string& path, std::string_view bytes,
                     const Control* control) override;
  Reply call_once(const Request& request, const Control* control) override;
  [[nodiscard]] std::string bucket_url(const std::string& region) const;
  [[nodiscard]] std::string bucket_region() const;
  [[nodiscard]] Request sent_to(const std::string& region, Request request) const;
  [[nodiscard]] std::string detail_of(const Reply& reply) const override;
  [[nodiscard]] Request request(std::string method, const std::string& path,
                                const std::string& query = "", const Payload& payload = {}) const;
  void write_in_parts(const std::string& path, std::uint64_t size, const Control* control,
                      const PutPart& put_part);

  std::string endpoint_;
  Request signed_;  ///< What all requests share; its URL is the bucket's in the first region.
  mutable std::mutex region_mutex_;
  std::string region_;
};

}  // namespace cleave::remote
