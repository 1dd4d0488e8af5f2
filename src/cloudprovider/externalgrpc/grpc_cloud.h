#pragma once

#include "cloudprovider/cloud_client.h"
#include "cloudprovider/externalgrpc/channel.h"
#include "cloudprovider/externalgrpc/group_record.h"
#include "cloudprovider/provider.h"
#include "nodepools/options.h"

namespace stowage::cloudprovider::externalgrpc {

// A cloud behind an adapter that speaks Cluster Autoscaler's externalgrpc protocol.
class GrpcCloud final : public CloudClient {
 public:
  GrpcCloud(const ProviderContext& context, Config config, nodepools::AutoscalerOptions autoscaler);

  bool is_current() const override;
  CloudGroups groups() const override;
  void read(Symbol pool, Reader reader) override;
  void write(Symbol pool, const CloudGroup& as_read, const CloudStep& step, Done done) override;

 private:
  // Shared with the calls under way, which may outlast a group.
  using Record = std::shared_ptr<GroupRecord>;

  void refresh();
  void take_groups(CloudGroups listed);
  void ask_for_report(const Record& record, std::function<void(bool)> done);
  void ask_for_template(const Record& record, std::function<void()> done);
  void ask_for_options(const Record& record, std::function<void()> done);
  void shrink(const Record& record, int from, const CloudStep& step, Done done);
  // Makes one call that changes the group.
  void change(const Record& record, std::string_view method, const std::string& request, int from, CloudStep step,
              Done done);
  void look_for_strays(const std::string& id, const std::vector<Node>& suspects, const Done& done);

  const Cluster& cluster_;
  kubeclient::Api& api_;
  Channel channel_;
  nodepools::AutoscalerOptions autoscaler_;
  http::EventLoop::Clock::time_point quiet_until_;
  std::map<Symbol, Record> records_;
  Instant listed_at_ = kInfinitePast;
};

}  // namespace stowage::cloudprovider::externalgrpc
