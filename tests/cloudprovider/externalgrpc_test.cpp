#include <gmock/gmock.h>

#include "apimachinery/protobuf_items.h"
#include "apimachinery/status_error.h"
#include "base/diagnostics.h"
#include "cloudprovider/externalgrpc/channel.h"
#include "cloudprovider/externalgrpc/group_record.h"
#include "cloudprovider/externalgrpc/messages.h"
#include "cloudprovider/mock_groups.h"
#include "cloudprovider/wire_format.h"

namespace stowage::test {
namespace {

using namespace std::string_literals;

TEST(ExternalGrpc, ReadsTheCloudConfigAndNamesItsMistakes) {
  EXPECT_EQ(cloudprovider::externalgrpc::Config::parse("address: '[::1]:8086'", "f").timeout, 5s);
  EXPECT_EQ(cloudprovider::externalgrpc::Config::parse("{address: 'a:1', grpc_timeout: 1m}", "f").timeout, 1min);
  const std::pair<const char*, const char*> mistakes[] = {
      {"", "address: must be HOST:PORT"},
      {"address: https://a:1", "address: must be HOST:PORT"},
      {"{address: 'a:1', grpc_timeout: 5}", "grpc_timeout: must be a duration"},
      {"{address: 'a:1', cacert: ca.pem}", "cert: is missing"},
      {"{address: 'a:1', certs: a.pem}", "certs: is no setting"},
      {"{address: 'a:1', cert: absent.pem, key: absent.pem, cacert: absent.pem}", "cannot read absent.pem"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { cloudprovider::externalgrpc::Config::parse(mistake.first, "f").read_certificates(); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(mistake.second)));
  }
}

TEST(ExternalGrpc, TellsARefusalFromALostAnswer) {
  EXPECT_EQ(cloudprovider::externalgrpc::answer_of({200, "", "\0\0\0\0\2hi"s, {{"grpc-status", "0"}}}).message, "hi");
  const cloudprovider::externalgrpc::GrpcReply refusal =
      cloudprovider::externalgrpc::answer_of({200, "", "", {{"grpc-status", "2"}, {"grpc-message", "100%25 full"}}});
  EXPECT_FALSE(refusal.ok() || refusal.is_lost());
  EXPECT_EQ(refusal.error, "status 2: 100% full");
  const http::ClientResponse lost[] = {{0, "timed out"},
                                       {502},
                                       {200, "", "", {{"grpc-status", "4"}}},
                                       {200, "", "\0\0\0\0\3hi"s, {{"grpc-status", "0"}}},
                                       {200, "", "\1\0\0\0\2hi"s, {{"grpc-status", "0"}}}};
  for (const http::ClientResponse& response : lost)
    EXPECT_TRUE(cloudprovider::externalgrpc::answer_of(response).is_lost());
}

TEST(ExternalGrpc, GivesEachGroupAPoolNameOfItsOwn) {
  std::string response;
  for (const char* id : {"https://cloud/zones/a/Pool_1", "a/twin", "b/twin"})
    response += bytes_field(1, bytes_field(1, id));
  std::vector<std::string> names;
  for (const auto& entry : cloudprovider::externalgrpc::read_groups(response)) names.push_back(entry.first.str());
  EXPECT_THAT(names, testing::ElementsAre("pool-1", testing::StartsWith("twin-"), testing::StartsWith("twin-")));
}

TEST(ExternalGrpc, RefusesMalformedMessages) {
  EXPECT_THROW(cloudprovider::externalgrpc::read_groups("\x0a\x05x"), apimachinery::StatusError);
  EXPECT_THROW(cloudprovider::externalgrpc::read_target(integer_field(1, -1)), apimachinery::StatusError);
  EXPECT_THROW(cloudprovider::externalgrpc::read_template(bytes_field(2, "\xff")), apimachinery::StatusError);
  EXPECT_FALSE(cloudprovider::externalgrpc::read_template(""));
}

TEST(ExternalGrpc, AnOlderReportTakesNoChangeBack) {
  const Instant start{1000h};
  cloudprovider::externalgrpc::GroupRecord record;
  const auto report = [&](int target, const char* machines, Duration time) {
    record.take_report(record.begin_report(), target, mock_group(0, machines).machines, start + time);
    return record.group.target;
  };
  const uint64_t overtaken = record.begin_report();
  record.take_step(2, {3}, start);
  record.take_report(overtaken, 1, {}, start);
  EXPECT_EQ(record.group.target, 5);
  EXPECT_EQ(report(2, "RR", 1s), 5);
  record.take_step(5, {-1, mock_group(0, "R").machines}, start);
  EXPECT_EQ(report(5, "RRSSS", 2s), 4);
  EXPECT_EQ(record.group.machines[0].state, cloudprovider::CloudMachine::State::kLeaving);
  record.allow_target(5);
  EXPECT_EQ(report(5, "RRSSS", 2s), 5);
  EXPECT_EQ(report(7, "RRSSS", 3s), 7);
  EXPECT_EQ(report(2, "RRS", 1min), 2);
  EXPECT_EQ(record.group.machines[0].state, cloudprovider::CloudMachine::State::kLeaving);
}

}  // namespace
}  // namespace stowage::test
