#include "io/remote/hadoop_settings.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <set>

#include "core/environment.h"
#include "core/error.h"
#include "core/strings.h"
#include "io/remote/hdfs_permissions.h"
#include "io/xml.h"

namespace cleave::remote {
namespace {

constexpr std::string_view kRpcAddress = "dfs.namenode.rpc-address";
constexpr const char* kUmaskKey = "fs.permissions.umask-mode";
constexpr const char* kUsualSettingsFolder = "/etc/hadoop/conf";
constexpr int kMostSubstitutions = 20;  // As in Hadoop.
constexpr int kMostFiles = 100;         // Includes can form a cycle.

std::string settings_folder() {
  if (std::string named = environment("HADOOP_CONF_DIR"); !named.empty()) return named;
  std::vector<std::string> folders;
  for (const auto& [variable, below] :
       {std::pair{"HADOOP_HOME", "/etc/hadoop"}, {"SPARK_CONF_DIR", ""}, {"SPARK_HOME", "/conf"}}) {
    if (!environment(variable).empty()) folders.push_back(environment(variable) + below);
  }
  folders.emplace_back(kUsualSettingsFolder);
  for (const char* name : {"/hdfs-site.xml", "/core-site.xml"}) {
    for (const std::string& folder : folders) {
      if (access((folder + name).c_str(), R_OK) == 0) return folder;
    }
  }
  return kUsualSettingsFolder;
}

/// From a child or an attribute, as Hadoop allows. No setting that cleave reads has blanks.
std::string property_field(const XmlElement& property, const std::string& name) {
  std::string text = property.text_of(name);
  if (text.empty() && property.attributes.contains(name)) text = property.attributes.at(name);
  std::erase_if(text, [](char c) { return is_blank(c) || c == '\n' || c == '\r'; });
  return text;
}

bool is_same_server(const Url& one, const Url& other) {
  const auto port_of = [](const Url& url) { return url.port.empty() ? "8020" : url.port; };
  return equals_ignoring_case(one.host, other.host) && port_of(one) == port_of(other);
}

class HadoopSettings {
 public:
  explicit HadoopSettings(const std::string& folder) {
    for (const char* name : {"/core-site.xml", "/hdfs-site.xml"}) add_file(folder + name);
  }

  [[nodiscard]] std::string umask() const {
    return values_.contains(kUmaskKey) ? value(kUmaskKey) : "022";
  }

  [[nodiscard]] bool uses_kerberos() const {
    return equals_ignoring_case(value("hadoop.security.authentication"), "kerberos");
  }

  [[nodiscard]] std::optional<Url> default_system() const {
    const std::string system =
        value(values_.contains("fs.defaultFS") ? "fs.defaultFS" : "fs.default.name");
    return scheme_of(system) == "hdfs" ? std::optional(Url(system)) : std::nullopt;
  }

  [[nodiscard]] std::vector<std::string> name_nodes(const Url& url) const {
    std::vector<std::string> nodes;
    const std::string members = value("dfs.ha.namenodes." + url.host);
    for (const std::string_view member : split(members, ",")) {
      if (member.empty()) continue;
      nodes.push_back(web_address(fmt::format(".{}.{}", url.host, member), ""));
    }
    if (!nodes.empty()) return nodes;
    for (const auto& [key, unexpanded] : values_) {
      if (!key.starts_with(kRpcAddress)) continue;
      const std::string suffix = key.substr(kRpcAddress.size());
      if (suffix == '.' + url.host || is_same_server(Url("hdfs://" + value(key)), url)) {
        return {web_address(suffix, url.host)};
      }
    }
    const std::optional<Url> usual = default_system();
    if (usual && is_same_server(*usual, url)) return {web_address("", url.host)};
    return {};
  }

 private:
  friend std::function<std::string(const std::string&)> remote::settings_in(const std::string&);
  HadoopSettings() = default;

  /// Returns false if the file is missing or empty.
  bool add_file(const std::filesystem::path& path) {
    std::ifstream file(path);
    if (file.peek() == EOF || ++files_read_ > kMostFiles) return false;
    const auto [root, error] = parse_xml(std::string(std::istreambuf_iterator<char>(file), {}));
    if (!error.empty()) {
      throw Error(ErrorKind::kUsage,
                  fmt::format("{} is not valid XML, at {}", visible(path.string()), error),
                  {.file = path});
    }
    add_element(root, path.parent_path());
    return true;
  }

  void add_element(const XmlElement& element, const std::filesystem::path& folder) {
    if (element.name == "property") {
      std::string key = property_field(element, "name");
      if (key == "dfs.umaskmode") key = kUmaskKey;  // Its former name.
      const std::string text = property_field(element, "value");
      if (!text.empty() && !final_keys_.contains(key)) values_[key] = text;
      if (property_field(element, "final") == "true") final_keys_.insert(key);
    } else if (element.name == "include" && element.attributes.contains("href")) {
      std::string_view href = element.attributes.at("href");
      if (href.starts_with("file:")) href.remove_prefix(href.find(':') + 1);
      if (add_file(folder / href)) return;  // Its children are a fallback for a missing file.
    }
    for (const XmlElement& child : element.children) add_element(child, folder);
  }

  [[nodiscard]] std::string value(const std::string& key) const {
    static const RE2 variable(R"((\$\{(?:env\.([^}:-]*)(?::?-([^}]*))?|([^}]*))\}))", RE2::Latin1);
    const auto written = [&](const std::string& name) {
      return values_.contains(name) ? values_.at(name) : "";
    };
    std::string text = written(key);
    std::string whole;
    std::string in_environment;
    std::string fallback;
    std::string name;
    for (int made = 0; made < kMostSubstitutions &&
                       RE2::PartialMatch(text, variable, &whole, &in_environment, &fallback, &name);
         ++made) {
      const std::string found = name.empty() ? environment(in_environment.c_str()) : written(name);
      text.replace(text.find(whole), whole.size(), found.empty() ? fallback : found);
    }
    return text;
  }

  // A name node that listens on all interfaces is reached at the host of its RPC address.
  [[nodiscard]] std::string web_address(const std::string& suffix, std::string host) const {
    const bool is_secure = equals_ignoring_case(value("dfs.http.policy"), "HTTPS_ONLY");
    const std::string scheme = is_secure ? "https" : "http";
    const std::string key = fmt::format("dfs.namenode.{}-address", scheme);
    std::string address = value(values_.contains(key + suffix) ? key + suffix : key);
    if (address.empty()) address = is_secure ? "0.0.0.0:9871" : "0.0.0.0:9870";
    Url web(scheme + "://" + address);
    const std::string rpc = value(std::string(kRpcAddress) + suffix);
    if (!rpc.empty()) host = Url("hdfs://" + rpc).host;
    if (web.host == "0.0.0.0") web.host = host;
    if (!web.host.empty()) return web.origin();
    throw Error(ErrorKind::kUsage, fmt::format("hdfs-site.xml lacks {}", visible(key + suffix)));
  }

  std::map<std::string, std::string> values_;
  std::set<std::string> final_keys_;
  int files_read_ = 0;
};

}  // namespace

std::vector<std::string> name_nodes_of(Url& url) {
  const std::string folder = settings_folder();
  const HadoopSettings settings(folder);
  if (const auto usual = settings.default_system(); usual && url.host.empty()) {
    url.host = usual->host;
    url.port = usual->port;
  }
  std::vector<std::string> nodes = settings.name_nodes(url);
  if (!nodes.empty()) return nodes;
  throw Error(ErrorKind::kUsage,
              fmt::format("cleave reaches HDFS at the name node's HTTP port, and core-site.xml and "
                          "hdfs-site.xml in '{}' do not give that for {}/; set HADOOP_CONF_DIR, or "
                          "write webhdfs://host:9870/path",
                          visible(folder), visible(url.origin())));
}

bool hadoop_uses_kerberos() { return HadoopSettings(settings_folder()).uses_kerberos(); }

std::function<std::string(const std::string&)> settings_in(const std::string& file) {
  HadoopSettings settings;
  settings.add_file(file);
  return [settings](const std::string& key) { return settings.value(key); };
}

unsigned hadoop_umask() {
  const std::string folder = settings_folder();
  const std::string text = HadoopSettings(folder).umask();
  if (const std::optional<unsigned> umask = parse_umask(text)) return *umask;
  throw Error(ErrorKind::kUsage,
              fmt::format("Hadoop's settings in '{}' give {} as '{}'; it takes three octal digits, "
                          "such as 027, or the form u=rwx,g=rx,o=",
                          visible(folder), kUmaskKey, visible(text, 60)));
}

}  // namespace cleave::remote
