// Thrift's SASL transport, which libthrift lacks in C++, with the mechanism GSSAPI of RFC 4752.
#pragma once

#include <thrift/transport/TTransport.h>

#include <memory>
#include <string>

namespace cleave::metastore {

using apache::thrift::transport::TTransport;

/// Logs in over the open `wire` to `principal`, in which `_HOST` stands for `host`. The result
/// protects its bytes as strongly as the server offers to. Throws Thrift's exceptions.
std::shared_ptr<TTransport> log_in(std::shared_ptr<TTransport> wire, const std::string& principal,
                                   const std::string& host);

}  // namespace cleave::metastore
