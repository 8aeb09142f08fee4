#include "templates/vocabulary.h"

#include <algorithm>
#include <array>
#include <string>

#include "core/strings.h"

namespace cleave::templates {
namespace {

// Verbs stand for all their regular forms, and nouns for their plurals too.
constexpr std::string_view kOutcomeVerbs =
    "abort accept allow begin cancel close complete connect corrupt crash decline deny disable "
    "disconnect drop enable end exceed exhaust exit expire fail finish grant halt ignore interrupt "
    "kill lose miss open pause reconnect recover refuse reject restart resume retry skip start "
    "stop succeed suspend terminate";
constexpr std::string_view kOutcomeWords =
    "bad broken busy cannot can't couldn't dead denied done down empty error errors exception "
    "failure failures fatal forbidden found full healthy illegal incorrect insufficient invalid "
    "lost malformed no not off offline ok online panic ready shutdown startup success successful "
    "successfully timed timeout unable unauthorized unavailable unexpected unhealthy unknown "
    "unreachable unsupported up valid warning wrong "
    "失败 成功 错误 异常 超时 拒绝 开始 完成 结束 启动 停止 断开 关闭 打开 取消 过期 无效 "
    "无法 不 未 失敗 錯誤 異常 超時 拒絕 開始 完了 終了 起動 切断";
constexpr std::string_view kActionVerbs =
    "acquire activate add allocate apply approve assign attach authenticate authorize bind block "
    "build call change charge check clean clear commit compress configure convert copy create "
    "deactivate decode decrease decrypt delete deliver deploy destroy detach detect download "
    "encode encrypt enter evict execute export fetch find flush generate get handle hide import "
    "increase init initialize insert install join launch leave listen load lock log login logout "
    "merge migrate modify mount move notify parse pay post publish pull purge push put reach read "
    "receive refresh refund register release reload remove rename renew replace reset resolve "
    "restore revoke rollback rotate run save scan schedule select send set show sleep submit "
    "subscribe sync uninstall unload unlock unmount unregister unsubscribe update upgrade upload "
    "validate verify wait wake write";
constexpr std::string_view kActionWords =
    "began bought built gave got left made paid patch ran sent sold took went written wrote "
    "登录 登出 注册 注销 退出 创建 删除 更新 修改 查询 读取 写入 发送 接收 连接 上传 下载 支付 "
    "退款 下单 验证 认证 加载 保存 提交 锁定 解锁";
constexpr std::string_view kGrammarWords =
    "a active again all already also an and any are be because been being but current each "
    "external few first had has have high idle if inactive inbound input internal is it its large "
    "last local long low many max maximum minimum more much new next now old only or other out "
    "outbound output primary private public remote secondary short slow small so some still than "
    "that the then this too total was were when while";
constexpr std::string_view kAuxiliaries = "can could did does must shall should will would";
constexpr std::string_view kPrepositions =
    "about after against as at before between by for from in into of on onto over through to under "
    "via with without 从 来自";
constexpr std::string_view kThings =
    "access address attempt backup balance buffer cache certificate checksum config connection "
    "count cpu credential data descriptor disk email entry face fee feed format handler handshake "
    "header heap heartbeat layout length limit line list manager memory metadata mode network "
    "number packet password path payload peer permission policy pool port profile protocol proxy "
    "query quota record request resource response row signal signature size snapshot socket space "
    "stack storage stream system "
    "time token transaction value version ipv4 ipv6 utf8 md5 sha1 http2 oauth2 s3 ec2 k8s log4j";
constexpr std::string_view kNamedThings =
    "app application branch bucket channel class client cluster collection column container "
    "database db device directory domain field file folder group id index instance interface item "
    "job key module name namespace node package partition plugin pod process product project queue "
    "region repository role schema server service session table tag task thread topic unit volume "
    "worker zone 文件 服务 任务 节点 商品";
constexpr std::string_view kActors =
    "account customer host hostname member owner player tenant user username "
    "用户 用戶 账号 账户 客户 主机";
constexpr std::string_view kReasons =
    "action cause code err event level message method msg op operation outcome reason result "
    "severity state status type";
constexpr std::string_view kLiterals = "false localhost nan nil none null true undefined";
constexpr std::string_view kUnits =
    "b byte bytes kb kib mb mib gb gib tb tib kbps mbps gbps hz khz mhz ghz ns us µs ms msec "
    "millis s sec secs second seconds millisecond milliseconds microsecond microseconds "
    "nanoseconds min mins minute minutes h hour hours day days am pm utc gmt bst cet cest cst cdt "
    "eet eest est edt ist jst mst mdt pst pdt usd eur gbp jpy cny chf cad aud inr 毫秒 秒 分钟 "
    "小时";
constexpr std::string_view kCalendarWords =
    "jan feb mar apr may jun jul aug sep sept oct nov dec january february march april june july "
    "august september october november december mon tue wed thu fri sat sun monday tuesday "
    "wednesday thursday friday saturday sunday";

class SenseTable {
 public:
  SenseTable() {
    // Where lists overlap, the earlier one wins.
    add_words(kOutcomeWords, Sense::kOutcome);
    add_words(kUnits, Sense::kUnit);
    add_words(kCalendarWords, Sense::kCalendar);
    add_words(kLiterals, Sense::kLiteral);
    add_words(kPrepositions, Sense::kPreposition);
    add_words(kAuxiliaries, Sense::kAuxiliary);
    add_words(kGrammarWords, Sense::kGrammar);
    add_words(kReasons, Sense::kReason);
    add_words(kActors, Sense::kActor);
    add_words(kNamedThings, Sense::kNamedThing);
    add_words(kActionWords, Sense::kAction);
    add_verbs(kOutcomeVerbs, Sense::kOutcome);
    add_verbs(kActionVerbs, Sense::kAction);
    for (const std::string_view noun : split(kThings, " ")) {
      for (const char* ending : {"", "s"}) add(std::string(noun) + ending, Sense::kThing);
    }
  }

  [[nodiscard]] Sense find(std::string_view word) const { return senses_[slot_of(key_of(word))]; }

 private:
  static constexpr int kSlotBits = 13;

  // Only a word's hash is stored. A collision is unlikely, and harmless.
  static std::uint64_t key_of(std::string_view word) {
    std::uint64_t key = 1;
    for (const char c : word) key = key * 131 + static_cast<unsigned char>(to_lower(c));
    return key;
  }

  [[nodiscard]] std::size_t slot_of(std::uint64_t key) const {
    std::size_t slot = key * 0x9e3779b97f4a7c15 >> (64 - kSlotBits);
    while (keys_[slot] != 0 && keys_[slot] != key) slot = (slot + 1) % keys_.size();
    return slot;
  }

  void add(std::string_view word, Sense sense) {
    const std::size_t slot = slot_of(key_of(word));
    if (keys_[slot] != 0) return;
    keys_[slot] = key_of(word);
    senses_[slot] = sense;
  }

  void add_words(std::string_view words, Sense sense) {
    for (const std::string_view word : split(words, " ")) add(word, sense);
  }

  // Adds each form in every regular spelling. The wrong ones do no harm, as logs do not use them.
  void add_verbs(std::string_view verbs, Sense sense) {
    for (const std::string_view verb : split(verbs, " ")) {
      const std::string whole(verb);
      const std::string cut(verb.substr(0, verb.size() - 1));
      const std::string stem = verb.back() == 'e' ? cut : whole;
      const std::string other = verb.back() == 'y' ? cut + 'i' : whole + verb.back();
      for (const std::string& form : {whole, whole + "s", whole + "es", other + "es", stem + "ed",
                                      other + "ed", stem + "ing", other + "ing"}) {
        add(form, sense);
      }
    }
  }

  std::array<std::uint64_t, 1 << kSlotBits> keys_{};
  std::array<Sense, 1 << kSlotBits> senses_{};
};

}  // namespace

Sense sense_of(std::string_view word) {
  static const SenseTable table;
  return table.find(word);
}

bool names_reason(std::string_view key) {
  std::size_t last = key.size();
  while (last > 0 && key[last - 1] >= 'a' && key[last - 1] <= 'z') --last;
  if (last > 0 && is_letter(key[last - 1])) --last;
  return sense_of(key) == Sense::kReason || sense_of(key.substr(last)) == Sense::kReason ||
         equals_ignoring_case(key.substr(last), "error");
}

bool has_prose_ending(std::string_view word) {
  constexpr std::array<std::string_view, 10> kEndings{"ed",   "ing",  "tion", "sion", "ment",
                                                      "able", "ible", "ness", "ity",  "n't"};
  return word.size() > 4 &&
         std::ranges::any_of(kEndings, [&](std::string_view end) { return word.ends_with(end); });
}

bool is_top_domain(std::string_view label) {
  constexpr std::array<std::string_view, 12> kDomains{
      "com", "net", "org", "edu", "gov", "io", "cn", "de", "uk", "jp", "local", "internal"};
  return std::ranges::count(kDomains, label) > 0;
}

}  // namespace cleave::templates
