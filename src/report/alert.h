#pragma once

#include <cstdint>
#include <string>

#include "table/model/run_record.h"

namespace cleave {

enum class AlertFormat : std::uint8_t { kJson, kSlack, kWeCom };

/// The JSON body of a webhook call. It holds no sample rows, since chats have many readers.
std::string alert_payload(const RunRecord& record, AlertFormat format);

/// Throws an I/O error, which never holds the URL, unless the receiver accepted the alert.
void send_alert(const std::string& url, AlertFormat format, const RunRecord& record);

}  // namespace cleave
