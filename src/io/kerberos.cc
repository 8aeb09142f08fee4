#include "io/kerberos.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <gssapi/gssapi.h>
#include <gssapi/gssapi_krb5.h>
#include <krb5.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <ctime>
#include <optional>
#include <thread>

#include "core/environment.h"
#include "core/strings.h"

namespace cleave::kerberos {
namespace {

constexpr std::string_view kHowToLogIn = "run kinit, or name a keytab in KRB5_CLIENT_KTNAME";
constexpr std::int64_t kLongestSleepSeconds = 60;  // Someone may put another ticket in the cache.

/// Seconds since 1970. krb5 stores them in 32 bits, and reads those as unsigned.
std::int64_t seconds_of(krb5_timestamp time) { return static_cast<std::uint32_t>(time); }

/// The default ticket cache, as it is now. It may be missing.
class TicketCache {
 public:
  TicketCache() {
    if (krb5_init_context(&context_) != 0 || krb5_cc_default(context_, &cache_) != 0) return;
    krb5_cc_get_principal(context_, cache_, &client_);
  }

  TicketCache(const TicketCache&) = delete;
  TicketCache& operator=(const TicketCache&) = delete;

  ~TicketCache() {
    if (context_ == nullptr) return;
    krb5_free_principal(context_, client_);
    if (cache_ != nullptr) krb5_cc_close(context_, cache_);
    krb5_free_context(context_);
  }

  [[nodiscard]] std::string name() const {
    const char* name = context_ == nullptr ? nullptr : krb5_cc_default_name(context_);
    return name == nullptr ? "" : visible(name);
  }

  [[nodiscard]] std::string principal() const { return client_ == nullptr ? "" : text_of(client_); }

  [[nodiscard]] std::string principal_in_keytab() const {
    krb5_keytab keytab = nullptr;
    if (context_ == nullptr || krb5_kt_client_default(context_, &keytab) != 0) return "";
    std::string principal;
    if (krb5_kt_cursor cursor = nullptr; krb5_kt_start_seq_get(context_, keytab, &cursor) == 0) {
      if (krb5_keytab_entry entry{}; krb5_kt_next_entry(context_, keytab, &entry, &cursor) == 0) {
        principal = text_of(entry.principal);
        krb5_free_keytab_entry_contents(context_, &entry);
      }
      krb5_kt_end_seq_get(context_, keytab, &cursor);
    }
    krb5_kt_close(context_, keytab);
    return principal;
  }

  /// The times of the ticket-granting ticket.
  [[nodiscard]] std::optional<krb5_ticket_times> times() const {
    if (client_ == nullptr) return std::nullopt;
    const std::string realm(client_->realm.data, client_->realm.length);
    krb5_creds wanted{.client = client_};
    if (krb5_build_principal(context_, &wanted.server, realm.size(), realm.c_str(), KRB5_TGS_NAME,
                             realm.c_str(), nullptr) != 0) {
      return std::nullopt;
    }
    krb5_creds found{};
    const bool is_found = krb5_cc_retrieve_cred(context_, cache_, 0, &wanted, &found) == 0;
    const krb5_ticket_times times = found.times;
    krb5_free_cred_contents(context_, &found);
    krb5_free_principal(context_, wanted.server);
    return is_found ? std::optional(times) : std::nullopt;
  }

  // As `kinit -R` does, this fills a new cache and moves it into place, so that other programs
  // never find the cache empty.
  void renew() const {
    krb5_creds ticket{};
    if (krb5_get_renewed_creds(context_, &ticket, client_, cache_, nullptr) != 0) return;
    krb5_ccache fresh = nullptr;
    if (krb5_cc_new_unique(context_, "MEMORY", nullptr, &fresh) == 0 &&
        (krb5_cc_initialize(context_, fresh, client_) != 0 ||
         krb5_cc_store_cred(context_, fresh, &ticket) != 0 ||
         krb5_cc_move(context_, fresh, cache_) != 0)) {
      krb5_cc_destroy(context_, fresh);
    }
    krb5_free_cred_contents(context_, &ticket);
  }

 private:
  [[nodiscard]] std::string text_of(krb5_const_principal principal) const {
    char* name = nullptr;
    if (krb5_unparse_name(context_, principal, &name) != 0) return "";
    std::string text = name;
    krb5_free_unparsed_name(context_, name);
    return text;
  }

  krb5_context context_ = nullptr;
  krb5_ccache cache_ = nullptr;
  krb5_principal client_ = nullptr;
};

/// Returns how long to wait before the next call. A renewal that fails is tried again then.
std::chrono::seconds renew_ticket_if_due() {
  const TicketCache cache;
  const std::optional<krb5_ticket_times> times = cache.times();
  const std::int64_t now = std::time(nullptr);
  const std::int64_t end = times ? seconds_of(times->endtime) : 0;
  if (!times || end <= now || seconds_of(times->renew_till) <= end) {
    return std::chrono::seconds(kLongestSleepSeconds);
  }
  const std::int64_t life =
      end - seconds_of(times->starttime != 0 ? times->starttime : times->authtime);
  if (end - now <= life / 2) cache.renew();
  return std::chrono::seconds(std::clamp<std::int64_t>(life / 8, 1, kLongestSleepSeconds));
}

std::string gss_status_text(OM_uint32 status, int kind) {
  OM_uint32 ignored = 0;
  OM_uint32 position = 0;
  gss_buffer_desc buffer{};
  gss_display_status(&ignored, status, kind, GSS_C_NO_OID, &position, &buffer);
  const std::string text = visible({static_cast<const char*>(buffer.value), buffer.length});
  gss_release_buffer(&ignored, &buffer);
  return text;
}

}  // namespace

std::string client_principal() {
  const TicketCache cache;
  const std::string principal = cache.principal();
  return principal.empty() ? cache.principal_in_keytab() : principal;
}

void keep_ticket_renewed() {
  static std::atomic_flag has_started;
  if (has_started.test_and_set()) return;
  // The first check is made here, so that a short run does not exit while the thread is in krb5.
  std::thread([pause = renew_ticket_if_due()]() mutable {
    for (;; pause = renew_ticket_if_due()) std::this_thread::sleep_for(pause);
  }).detach();
}

std::string explain(std::uint32_t major, std::uint32_t minor, const std::string& service) {
  const std::string said =
      minor != 0 ? gss_status_text(minor, GSS_C_MECH_CODE) : gss_status_text(major, GSS_C_GSS_CODE);
  const auto code = static_cast<krb5_error_code>(minor);
  if (code == KRB5KDC_ERR_S_PRINCIPAL_UNKNOWN) {
    return fmt::format(
        "the KDC does not know the service principal {} ({}); name the server by the host name "
        "in its principal",
        visible(service), said);
  }
  if (code == KRB5_KDC_UNREACH || code == KRB5_REALM_UNKNOWN || code == KRB5_REALM_CANT_RESOLVE) {
    return fmt::format("no KDC answers ({}); check krb5.conf, or name it in KRB5_CONFIG", said);
  }
  const TicketCache cache;
  const std::optional<krb5_ticket_times> times = cache.times();
  if (times && seconds_of(times->endtime) > std::time(nullptr)) {
    return fmt::format("Kerberos cannot log {} in to {} ({})", visible(cache.principal()),
                       visible(service), said);
  }
  const std::string in_keytab = cache.principal_in_keytab();
  if (!in_keytab.empty() && (cache.principal().empty() || cache.principal() == in_keytab)) {
    return fmt::format("the keytab gives no Kerberos ticket for {} ({}); check it with kinit -k",
                       visible(in_keytab), said);
  }
  if (times) {
    return fmt::format("the Kerberos ticket of {} in {} expired at {:%F %T} UTC; {}",
                       visible(cache.principal()), cache.name(),
                       fmt::gmtime(seconds_of(times->endtime)), kHowToLogIn);
  }
  if (const std::string keytab = environment("KRB5_CLIENT_KTNAME"); !keytab.empty()) {
    return fmt::format("KRB5_CLIENT_KTNAME names {}, which is not a keytab that can be read",
                       visible(keytab));
  }
  if (cache.name().empty()) return fmt::format("Kerberos cannot start ({}); check krb5.conf", said);
  return fmt::format("there is no Kerberos ticket in {}; {}", cache.name(), kHowToLogIn);
}

std::string why_no_ticket_for(const std::string& service, const std::string& host) {
  std::string name = service + '@' + host;
  gss_buffer_desc name_buffer{name.size(), name.data()};
  gss_name_t target = GSS_C_NO_NAME;
  gss_ctx_id_t context = GSS_C_NO_CONTEXT;
  gss_buffer_desc token{};
  OM_uint32 minor = 0;
  OM_uint32 major = gss_import_name(&minor, &name_buffer, GSS_C_NT_HOSTBASED_SERVICE, &target);
  if (GSS_ERROR(major) == 0) {
    major = gss_init_sec_context(&minor, GSS_C_NO_CREDENTIAL, &context, target, gss_mech_krb5, 0, 0,
                                 GSS_C_NO_CHANNEL_BINDINGS, GSS_C_NO_BUFFER, nullptr, &token,
                                 nullptr, nullptr);
  }
  const std::string cause =
      GSS_ERROR(major) == 0 ? "" : explain(major, minor, service + '/' + host);
  gss_release_buffer(&minor, &token);
  gss_delete_sec_context(&minor, &context, GSS_C_NO_BUFFER);
  gss_release_name(&minor, &target);
  return cause;
}

}  // namespace cleave::kerberos
