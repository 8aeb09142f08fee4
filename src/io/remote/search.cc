// Expands the globs and folders of a URL, by the same rules as local ones.
#include <map>
#include <set>

#include "core/strings.h"
#include "io/glob.h"
#include "io/remote/remote_input.h"

namespace cleave::remote {
namespace {

constexpr std::size_t kDeepestFolder = 64;  // A server does not reveal cycles of links.

class Search {
 public:
  Search(Store& store, const Control* control, const EntryFilter& takes)
      : store_(store), control_(control), takes_(takes) {}

  std::map<std::string, Object> run(const std::string& path, bool is_http,
                                    const std::function<bool()>& is_taken) && {
    if (is_http || !(path.empty() || path.ends_with('/'))) {
      if (auto object = store_.find(path, control_)) return {{path, std::move(*object)}};
    }
    const std::string folder = path.empty() || path.ends_with('/') ? path : path + '/';
    bool may_have_log = false;
    visit_folder(folder, [&](const Entry& entry) {
      may_have_log = may_have_log || (entry.may_be_folder && is_hidden(entry.name));
    });
    if (may_have_log && is_taken && is_taken()) return {};
    add_folder(folder);
    if (found_.empty() && !has_left_out_ && is_glob(path)) match("", split(path, "/"));
    return std::move(found_);
  }

 private:
  bool takes(const std::string& folder, const Entry& entry) {
    const bool is_taken = !takes_ || takes_(folder + entry.name, entry.object.has_value());
    has_left_out_ = has_left_out_ || !is_taken;
    return is_taken;
  }

  /// Returns false if there is no such folder. Each folder is listed only once.
  template <typename Visit>
  bool visit_folder(const std::string& folder, const Visit& visit) {
    if (split(folder, "/").size() > kDeepestFolder) {
      store_.fail("list", folder, "folders nest more than 64 deep; does a link lead in a circle?");
    }
    if (!listed_.contains(folder)) listed_[folder] = store_.list(folder, control_);
    const auto& entries = listed_[folder];
    if (entries) {
      for (const Entry& entry : *entries) visit(entry);
    }
    return entries.has_value();
  }

  bool add_folder(const std::string& folder) {
    return visit_folder(folder, [&](const Entry& entry) {
      if (!is_hidden(entry.name) && takes(folder, entry)) add(folder, entry);
    });
  }

  void add(const std::string& folder, const Entry& entry) {
    const std::string path = folder + entry.name;
    std::optional<Object> object = entry.object;
    if (!object && entry.may_be_file) object = store_.find(path, control_);
    if (object) {
      found_.emplace(path, std::move(*object));
    } else if (!add_folder(path + '/')) {
      store_.fail("read", path, "the server lists it but does not open it");
    }
  }

  void match(const std::string& folder, std::span<const std::string_view> parts) {
    if (!searched_.emplace(folder, parts.size()).second) return;
    const std::string part(parts.front());
    const auto rest = parts.subspan(1);
    if (rest.empty() && (part.empty() || part == "*" || part == "**")) {
      add_folder(folder);
    } else if (part == "**") {
      match(folder, rest);
      visit_folder(folder, [&](const Entry& entry) {
        if (entry.may_be_folder && !is_hidden(entry.name) && takes(folder, entry)) {
          match(folder + entry.name + '/', parts);
        }
      });
    } else if (!is_glob(part) && !rest.empty()) {
      match(folder + part + '/', rest);
    } else {
      visit_folder(folder, [&](const Entry& entry) {
        if (!matches_glob(part, entry.name) || !takes(folder, entry)) return;
        if (rest.empty()) {
          add(folder, entry);
        } else if (entry.may_be_folder) {
          match(folder + entry.name + '/', rest);
        }
      });
    }
  }

  Store& store_;
  const Control* control_;
  const EntryFilter& takes_;
  bool has_left_out_ = false;
  std::map<std::string, Object> found_;
  std::map<std::string, std::optional<std::vector<Entry>>> listed_;
  std::set<std::pair<std::string, std::size_t>> searched_;
};

}  // namespace

Inputs find_objects(const std::string& location, const Control* control,
                    const std::function<bool()>& is_taken, const EntryFilter& takes) {
  const std::shared_ptr<Store> store = open_store(location);
  Inputs inputs;
  for (auto& [path, object] :
       Search(*store, control, takes).run(store->start(), is_http_url(location), is_taken)) {
    inputs.push_back(remote_input(store, std::move(object)));
  }
  return inputs;
}

}  // namespace cleave::remote
