// The Kerberos identity of this process, which HDFS, the Metastore and Kafka share. It comes from
// MIT krb5's own settings: the ticket cache in KRB5CCNAME, or the keytab in KRB5_CLIENT_KTNAME.
#pragma once

#include <cstdint>
#include <string>

namespace cleave::kerberos {

/// The principal in the ticket cache, or else the first in the keytab. Empty if there is neither.
/// It asks no server.
std::string client_principal();

/// Call this before a log-in. From then on, a thread renews the ticket in the cache whenever half
/// of its life is over, for as long as the KDC allows. With a keytab, GSSAPI itself gets new ones.
void keep_ticket_renewed();

/// The cause of a GSSAPI call's failure, and what to do about it. `service` is the principal that
/// the call tried to reach.
std::string explain(std::uint32_t major, std::uint32_t minor, const std::string& service);

/// Gets a ticket for `service`/`host`. Returns the text of `explain` if that fails, or else an
/// empty one. It is for libraries that call GSSAPI themselves, and keep the cause to themselves.
std::string why_no_ticket_for(const std::string& service, const std::string& host);

}  // namespace cleave::kerberos
