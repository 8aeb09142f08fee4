#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "io/input.h"
#include "io/stored_bytes.h"

namespace cleave::remote {

class Store;
struct Object;

/// A file on a server. Its name is its URL without credentials and query.
class RemoteInput final : public Input {
 public:
  RemoteInput(std::shared_ptr<Store> store, Object object);
  ~RemoteInput() override;

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] std::optional<std::uint64_t> stored_size() const override;
  [[nodiscard]] std::string stamp() const override;
  [[nodiscard]] std::optional<FileStatus> file_status() const override { return status_; }
  [[nodiscard]] std::unique_ptr<Text> open(const OpenOptions& options) override;

  /// The bytes before decompression. Null if the server has no ranges.
  [[nodiscard]] std::unique_ptr<StoredBytes> open_stored(const Control* control) const;

  /// The file of that name, if it is on the same server.
  [[nodiscard]] std::shared_ptr<Input> find_beside(const std::string& name,
                                                   const Control* control) const;

 private:
  std::string name_;
  std::shared_ptr<Store> store_;
  std::unique_ptr<Object> object_;
  FileStatus status_;
  std::unique_ptr<Input> download_;  ///< If there are no ranges.
};

/// The files that a URL stands for, by name.
Inputs find_objects(const std::string& location, const Control* control);

}  // namespace cleave::remote
