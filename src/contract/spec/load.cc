// Reads a contract's YAML and the changes to it, and merges them into one set of settings.
#include "contract/spec/contract.h"
#include "contract/spec/keys.h"
#include "core/digest.h"
#include "report/http.h"

namespace cleave {
namespace {

constexpr std::size_t kLargestContract = 16 << 20;

Setting load_document(const std::string& location, HttpRequest request, Digest& digest) {
  const bool is_url = is_http_url(location);
  request.url = location;
  const std::string text =
      is_url ? http_call(request) : read_settings_file(location, kLargestContract);
  digest.add(text);
  Setting document = parse_yaml(text, is_url ? url_origin(location) : location);
  if (document.kind == Setting::Kind::kMap) return document;
  document.refuse(is_url && document.kind == Setting::Kind::kList
                      ? "the reply is a list, not a contract; end a Consul key's URL in ?raw"
                      : "this is not a contract, which has keys such as `source_path:`");
}

void load_into(Contract& contract, const ContractSource& source, const Control* control) {
  HttpRequest request{.control = control};
  for (const std::string& header : source.headers) {
    request.headers.push_back(contract.secrets.substitute(header));
  }
  Digest digest(Digest::kSha256);
  Setting& settings = contract.settings = load_document(source.location, request, digest);
  for (const std::string& location : source.overrides) {
    lay_over(settings, load_document(location, request, digest));
  }
  for (const std::string& assignment : source.settings) {
    digest.add("\n" + assignment);
    lay_over(settings, parse_assignment(assignment));
  }
  contract.hash = digest.labelled();
  conform(settings, contract_keys(), contract.secrets);

  const std::filesystem::path file = is_http_url(source.location) ? "" : source.location;
  contract.folder = file.parent_path();
  contract.source_id =
      settings["source_id"].text_or(settings["target"]["table"].text_or(file.stem().string()));
  if (contract.source_id.empty()) settings.refuse("the key 'source_id' is missing");
  for (const Setting& path : settings["source_path"].children) {
    contract.sources.push_back(contract.resolve(path.text, true));
  }
  interpret_settings(contract);
}

}  // namespace

Contract load_contract(const ContractSource& source, const Control* control) {
  Contract contract;
  try {
    load_into(contract, source, control);
  } catch (const Error& error) {
    throw contract.secrets.hide(error);
  }
  return contract;
}

}  // namespace cleave
