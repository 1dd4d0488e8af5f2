#include "apimachinery/protobuf.h"

#include <absl/strings/escaping.h>
#include <boost/json/parse.hpp>

#include "apimachinery/served.h"
#include "base/random.h"

namespace stowage::reading {
namespace {

// One object, as kube-apiserver 1.34.3 sent it in each encoding.
constexpr const char* kReplicaSetInBase64 =
    "azhzAAoVCgdhcHBzL3YxEgpSZXBsaWNhU2V0EucCCkIKAWESABoCcGIiACokMzMxNDQxNjEtMjIyMi00ZTE3LWI5YTEtNWI5Yjk1NWE1NWM3MgMz"
    "NzQ4AUIICPSButkGEAASlAIIABIHCgUKAWESABqEAgoXCgASABoAIgAqADIAOABCAFoFCgFhEgAS6AEKEQoBdhIMmgEJCgQKAsOpGKQDEn8KAWMS"
    "AWkqAEIPCg0KA2NwdRIGCgQ1MDBtUhwKEBoOCgoIARAAGgRodHRwEgAQABgBIAooATADWhgKDBoKCgYIABBQGgASABAAGAEgCigBMANqFC9kZXYv"
    "dGVybWluYXRpb24tbG9ncgZBbHdheXOAAQCIAQCQAQCiAQRGaWxlGgZBbHdheXMgHjIMQ2x1c3RlckZpcnN0QgBKAFIAWABgAGgAcgUgASCsAoIB"
    "AIoBAJoBEWRlZmF1bHQtc2NoZWR1bGVywgEAyAH7//////////8BIAAaCggAEAAYACAAKAAaACIA";
constexpr const char* kReplicaSetInJson = R"(
    {"kind": "ReplicaSet", "apiVersion": "apps/v1", "metadata": {"name": "a", "namespace": "pb", "uid":
    "33144161-2222-4e17-b9a1-5b9b955a55c7", "resourceVersion": "374", "generation": 1, "creationTimestamp":
    "2026-12-25T14:43:00Z"}, "spec": {"replicas": 0, "selector": {"matchLabels": {"a": ""}}, "template":
    {"metadata": {"labels": {"a": ""}}, "spec": {"volumes": [{"name": "v", "configMap": {"name": "é", "defaultMode":
    420}}], "containers": [{"name": "c", "image": "i", "resources": {"limits": {"cpu": "500m"}}, "livenessProbe":
    {"tcpSocket": {"port": "http"}, "timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1,
    "failureThreshold": 3}, "readinessProbe": {"tcpSocket": {"port": 80}, "timeoutSeconds": 1, "periodSeconds": 10,
    "successThreshold": 1, "failureThreshold": 3}, "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File", "imagePullPolicy": "Always"}], "restartPolicy": "Always",
    "terminationGracePeriodSeconds": 30, "dnsPolicy": "ClusterFirst", "securityContext": {"supplementalGroups": [1,
    300]}, "schedulerName": "default-scheduler", "priority": -5}}}, "status": {"replicas": 0}})";

std::string recorded_protobuf() {
  std::string bytes;
  absl::Base64Unescape(kReplicaSetInBase64, &bytes);
  return bytes;
}

std::string delimited(int number, const std::string& content) {
  std::string bytes(1, static_cast<char>(number << 3 | 2));
  size_t size = content.size();
  for (; size >= 128; size >>= 7) bytes += static_cast<char>(size | 128);
  return bytes + static_cast<char>(size) + content;
}

std::string enveloped(const std::string& api_version, const std::string& kind, const std::string& message) {
  return std::string("k8s\0", 4) + delimited(1, delimited(1, api_version) + delimited(2, kind)) + delimited(2, message);
}

TEST(Protobuf, DecodesToTheJsonOfARealServer) {
  EXPECT_EQ(apimachinery::decode_protobuf(recorded_protobuf()), json::parse(kReplicaSetInJson));
}

TEST(Protobuf, DecodesOptionsBytesAndEmbeddedJson) {
  const std::string no_grace("\x08\0", 2);
  const std::tuple<std::string, const char*, const char*> cases[] = {
      {enveloped("apps/v1", "DeleteOptions", no_grace + delimited(15, "unknown")), "/gracePeriodSeconds", "0"},
      {enveloped("policy/v1", "Eviction", delimited(2, delimited(5, "All"))), "/deleteOptions/dryRun", R"(["All"])"},
      {enveloped("autoscaling/v1", "Scale", delimited(2, "\x08\x03")), "/spec/replicas", "3"},
      {enveloped("v1", "Secret", delimited(2, delimited(1, "k") + delimited(2, "\xff"))), "/data/k", R"("/w==")"},
      {enveloped("apps/v1", "ControllerRevision", delimited(2, delimited(1, R"({"a":1})"))), "/data/a", "1"},
  };
  for (const auto& [bytes, pointer, want] : cases) EXPECT_EQ(at(apimachinery::decode_protobuf(bytes), pointer), want);
}

TEST(Protobuf, RefusesWhatItCannotRead) {
  const std::pair<std::string, const char*> cases[] = {
      {"{}", "expected prefix"},
      {enveloped("v1", "Gadget", ""), "no kind \"Gadget\" is registered"},
      {enveloped("v1", "Pod", "\x0a\x7f"), "unexpected EOF"},
      {enveloped("v1", "Pod", "\x08\x01"), "wrong wireType"},
      {enveloped("v1", "Pod", std::string(11, '\xff')), "integer overflow"},
      {enveloped("v1", "Pod", delimited(1, delimited(1, "\xff"))), "not UTF-8"},
      {enveloped("apps/v1", "ControllerRevision", delimited(2, delimited(1, std::string(9999, '[')))), "too deep"},
  };
  for (const auto& [bytes, words] : cases) {
    EXPECT_TRUE(says(refusal_of([&input = bytes] { apimachinery::decode_protobuf(input); }), words));
  }
}

TEST(Protobuf, GivesValidJsonOrARefusalForDamagedBytes) {
  int decoded = 0;
  for (uint64_t seed = 0; seed < 3000; ++seed) {
    Random random(seed, "protobuf");
    std::string bytes = recorded_protobuf();
    for (uint64_t i = 0; i <= seed % 3; ++i) bytes[random.below(bytes.size())] = static_cast<char>(random.below(256));
    const std::string refusal = refusal_of([&] {
      const json::object object = apimachinery::decode_protobuf(bytes);
      EXPECT_EQ(json::parse(json::serialize(object)), object) << "seed " << seed;
      ++decoded;
    });
    EXPECT_TRUE(refusal.empty() || refusal.starts_with("400 ")) << "seed " << seed;
  }
  EXPECT_GT(decoded, 100);
}

}  // namespace
}  // namespace stowage::reading
