#include "io/metastore/sasl.h"

#include <gssapi/gssapi.h>
#include <gssapi/gssapi_krb5.h>
#include <netinet/in.h>
#include <thrift/transport/TVirtualTransport.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "core/strings.h"
#include "io/kerberos.h"

namespace cleave::metastore {
namespace {

using apache::thrift::TException;

/// The first byte of each message of the handshake.
enum class SaslStatus : std::uint8_t { kStart = 1, kOk, kBad, kError, kComplete };

/// Bits of RFC 4752. Hadoop calls them authentication, integrity and privacy.
enum class Protection : std::uint8_t { kNone = 1, kSigned = 2, kEncrypted = 4 };

constexpr std::uint32_t kLongestHandshakeMessage = 1 << 20;
constexpr std::uint32_t kLongestSaslFrame = 1 << 30;  // Java sends a whole reply as one frame.
constexpr std::uint32_t kSizeMask = 0xFFFFFF;

gss_buffer_desc gss_view(std::string_view bytes) {
  return {bytes.size(), const_cast<char*>(bytes.data())};  // NOLINT: GSSAPI only reads it.
}

std::string take_gss_buffer(gss_buffer_desc& buffer) {
  std::string bytes(static_cast<const char*>(buffer.value), buffer.length);
  OM_uint32 ignored = 0;
  gss_release_buffer(&ignored, &buffer);
  return bytes;
}

std::string network_word(std::size_t number) {
  const std::uint32_t word = htonl(static_cast<std::uint32_t>(number));
  return {reinterpret_cast<const char*>(&word), sizeof word};
}

class SaslTransport final : public apache::thrift::transport::TVirtualTransport<SaslTransport> {
 public:
  SaslTransport(std::shared_ptr<TTransport> wire, std::string principal)
      : TVirtualTransport(wire->getConfiguration()),
        wire_(std::move(wire)),
        principal_(std::move(principal)) {}

  ~SaslTransport() override {
    OM_uint32 ignored = 0;
    gss_delete_sec_context(&ignored, &context_, GSS_C_NO_BUFFER);
    gss_release_name(&ignored, &target_);
  }
  SaslTransport(const SaslTransport&) = delete;
  SaslTransport& operator=(const SaslTransport&) = delete;

  void shake_hands(const std::string& host) {
    name_target(host);
    std::string token;
    bool goes_on = next_token(token);
    send(SaslStatus::kStart, "GSSAPI");
    while (true) {
      send(SaslStatus::kOk, token);
      token = receive();
      if (!goes_on) break;
      goes_on = next_token(token);
    }
    send(SaslStatus::kComplete, choose_protection(token));
    receive();
  }

  std::uint32_t read(std::uint8_t* out, std::uint32_t most) {
    while (taken_ == received_.size()) {
      received_ = read_frame(kLongestSaslFrame);
      if (protection_ != Protection::kNone) received_ = unwrapped(received_);
      taken_ = 0;
    }
    const std::size_t count = received_.copy(reinterpret_cast<char*>(out), most, taken_);
    taken_ += count;
    return static_cast<std::uint32_t>(count);
  }

  void write(const std::uint8_t* bytes, std::uint32_t count) {
    unsent_.append(reinterpret_cast<const char*>(bytes), count);
  }

  void flush() override {
    const std::string message = std::exchange(unsent_, {});
    for (std::size_t at = 0; at < message.size(); at += longest_piece_) {
      const std::string piece = message.substr(at, longest_piece_);
      write_frame("", protection_ == Protection::kNone ? piece : wrapped(piece));
    }
  }

 private:
  void check(OM_uint32 major, OM_uint32 minor) const {
    if (GSS_ERROR(major) != 0) throw TException(kerberos::explain(major, minor, principal_));
  }

  // With `_HOST`, krb5.conf decides the host's full name and its realm, as it does for Hive.
  void name_target(const std::string& host) {
    const std::size_t slash = principal_.find("/_HOST");
    const bool has_host = slash == std::string::npos;
    const std::string name =
        has_host ? principal_ : principal_.substr(0, slash) + '@' + lower_case(host);
    if (!has_host) principal_ = principal_.substr(0, slash + 1) + lower_case(host);
    gss_buffer_desc text = gss_view(name);
    OM_uint32 minor = 0;
    const OM_uint32 major = gss_import_name(
        &minor, &text, has_host ? GSS_KRB5_NT_PRINCIPAL_NAME : GSS_C_NT_HOSTBASED_SERVICE,
        &target_);
    check(major, minor);
  }

  // Replaces the server's token by our answer. Returns whether the server must send another.
  bool next_token(std::string& token) {
    constexpr OM_uint32 kWanted =
        GSS_C_MUTUAL_FLAG | GSS_C_SEQUENCE_FLAG | GSS_C_INTEG_FLAG | GSS_C_CONF_FLAG;
    gss_buffer_desc theirs = gss_view(token);
    gss_buffer_desc ours{};
    OM_uint32 minor = 0;
    const OM_uint32 major = gss_init_sec_context(
        &minor, GSS_C_NO_CREDENTIAL, &context_, target_, gss_mech_krb5, kWanted, 0,
        GSS_C_NO_CHANNEL_BINDINGS, &theirs, nullptr, &ours, nullptr, nullptr);
    token = take_gss_buffer(ours);
    check(major, minor);
    return (major & GSS_S_CONTINUE_NEEDED) != 0;
  }

  // The offer and the answer each have a byte of protections, then the longest frame to send.
  std::string choose_protection(const std::string& wrapped_offer) {
    const std::string offer = unwrapped(wrapped_offer);
    std::uint32_t word = 0;
    if (offer.size() == sizeof word) std::memcpy(&word, offer.data(), sizeof word);
    word = ntohl(word);
    const std::uint32_t strongest = std::bit_floor((word >> 24) & 7);
    if (strongest == 0) throw TException("it offers no protection that SASL knows");
    const auto chosen = static_cast<Protection>(strongest);
    const bool is_wrapped = chosen != Protection::kNone;
    std::string answer = wrapped(network_word(strongest << 24 | (is_wrapped ? kSizeMask : 0)));
    protection_ = chosen;
    if (is_wrapped) {
      OM_uint32 minor = 0;
      const OM_uint32 major = gss_wrap_size_limit(
          &minor, context_, is_encrypted(), GSS_C_QOP_DEFAULT, word & kSizeMask, &longest_piece_);
      check(major, minor);
      if (longest_piece_ == 0) throw TException("its SASL buffer is too small");
    }
    return answer;
  }

  [[nodiscard]] int is_encrypted() const { return protection_ == Protection::kEncrypted ? 1 : 0; }

  std::string wrapped(std::string_view bytes) {
    gss_buffer_desc in = gss_view(bytes);
    gss_buffer_desc out{};
    OM_uint32 minor = 0;
    const OM_uint32 major =
        gss_wrap(&minor, context_, is_encrypted(), GSS_C_QOP_DEFAULT, &in, nullptr, &out);
    check(major, minor);
    return take_gss_buffer(out);
  }

  std::string unwrapped(std::string_view bytes) {
    gss_buffer_desc in = gss_view(bytes);
    gss_buffer_desc out{};
    OM_uint32 minor = 0;
    int was_encrypted = 0;
    const OM_uint32 major = gss_unwrap(&minor, context_, &in, &out, &was_encrypted, nullptr);
    std::string plain = take_gss_buffer(out);
    // A repeated or missing frame is no error to GSSAPI, but its status is not 0.
    if (major != GSS_S_COMPLETE || was_encrypted < is_encrypted())
      throw TException("its reply was altered on the way");
    return plain;
  }

  void write_frame(const std::string& prefix, const std::string& payload) {
    const std::string frame = prefix + network_word(payload.size()) + payload;
    wire_->write(reinterpret_cast<const std::uint8_t*>(frame.data()),
                 static_cast<std::uint32_t>(frame.size()));
  }

  std::string read_frame(std::uint32_t longest) {
    std::uint32_t size = 0;
    wire_->readAll(reinterpret_cast<std::uint8_t*>(&size), sizeof size);
    size = ntohl(size);
    if (size > longest) throw TException("its reply is not SASL");
    std::string payload(size, '\0');
    wire_->readAll(reinterpret_cast<std::uint8_t*>(payload.data()), size);
    return payload;
  }

  void send(SaslStatus status, const std::string& payload) {
    write_frame(std::string(1, static_cast<char>(status)), payload);
  }

  std::string receive() {
    SaslStatus status{};
    wire_->readAll(reinterpret_cast<std::uint8_t*>(&status), 1);
    std::string payload = read_frame(kLongestHandshakeMessage);
    if (status != SaslStatus::kOk && status != SaslStatus::kComplete)
      throw TException("it refused the log-in to " + principal_ + ": " + payload);
    return payload;
  }

  std::shared_ptr<TTransport> wire_;
  std::string principal_;
  gss_name_t target_ = GSS_C_NO_NAME;
  gss_ctx_id_t context_ = GSS_C_NO_CONTEXT;
  Protection protection_ = Protection::kNone;
  OM_uint32 longest_piece_ = 1 << 20;
  std::string unsent_;
  std::string received_;
  std::size_t taken_ = 0;
};

}  // namespace

std::shared_ptr<TTransport> log_in(std::shared_ptr<TTransport> wire, const std::string& principal,
                                   const std::string& host) {
  kerberos::keep_ticket_renewed();
  auto transport = std::make_shared<SaslTransport>(std::move(wire), principal);
  transport->shake_hands(host);
  return transport;
}

}  // namespace cleave::metastore
