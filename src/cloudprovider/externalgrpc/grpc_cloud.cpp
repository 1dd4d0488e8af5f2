#include "cloudprovider/externalgrpc/grpc_cloud.h"

#include <algorithm>

#include "cloudprovider/externalgrpc/messages.h"

namespace stowage::cloudprovider::externalgrpc {
namespace {

constexpr Duration kAskForTemplateEvery = 1min;
// So many refreshes may fail before the autoscaler is stopped.
constexpr int kRefreshesMissed = 3;

}  // namespace

GrpcCloud::GrpcCloud(const ProviderContext& context, Config config, nodepools::AutoscalerOptions autoscaler)
    : cluster_(context.cluster),
      api_(context.api),
      channel_(api_.loop(), api_.log(), std::move(config)),
      autoscaler_(std::move(autoscaler)),
      quiet_until_(api_.loop().now() + channel_.timeout()) {
  refresh();
}

bool GrpcCloud::is_current() const {
  const Instant oldest = cluster_.now() - kRefreshesMissed * (autoscaler_.scan_interval + channel_.timeout());
  return listed_at_ > oldest &&
         std::ranges::all_of(records_, [&](const auto& entry) { return entry.second->reported_at() > oldest; });
}

CloudGroups GrpcCloud::groups() const {
  CloudGroups all;
  for (const auto& [pool, record] : records_) all[pool] = record->group;
  return all;
}

void GrpcCloud::refresh() {
  const auto awaited = std::make_shared<size_t>(1);
  const auto count_down = [this, awaited] {
    if (--*awaited == 0) api_.loop().after(autoscaler_.scan_interval, [this] { refresh(); });
  };
  const auto ask_of_each = [this, awaited, count_down](const GrpcReply& listing) {
    for (const auto& entry : records_) {
      if (!listing.ok()) break;
      ++*awaited;
      // The template and the options come first, so that a group is never shown without them.
      ask_for_template(entry.second, [this, record = entry.second, count_down] {
        ask_for_options(record,
                        [this, record, count_down] { ask_for_report(record, [count_down](bool) { count_down(); }); });
      });
    }
    count_down();
  };
  channel_.read_certificates();
  channel_.call("Refresh", {}, {}, [this, ask_of_each](const GrpcReply& answer) {
    if (!answer.ok()) return ask_of_each(answer);
    channel_.call(
        "NodeGroups", {}, [this](std::string_view response) { take_groups(read_groups(response)); }, ask_of_each);
  });
}

void GrpcCloud::take_groups(CloudGroups listed) {
  std::erase_if(records_, [&](const auto& entry) {
    return !listed.contains(entry.first) || listed[entry.first].id != entry.second->group.id;
  });
  for (const auto& [pool, group] : listed) {
    Record& record = records_[pool];
    if (!record) {
      record = std::make_shared<GroupRecord>();
      record->group.scale_down_block = {
          .reason = "NodeGroupGetOptions has not answered with its options, nor with the code Unimplemented",
          .needs_attention = true};
      api_.log().info("found a node group", {{"id", group.id}, {"pool", pool.view()}});
    }
    record->group.id = group.id;
    record->group.min_nodes = group.min_nodes;
    record->group.max_nodes = group.max_nodes;
  }
  listed_at_ = cluster_.now();
  has_news = true;
}

void GrpcCloud::ask_for_template(const Record& record, std::function<void()> done) {
  if (record->template_due > cluster_.now()) return done();
  channel_.call(
      "NodeGroupTemplateNodeInfo", group_request(record->group.id),
      [record](std::string_view response) { record->group.template_node = read_template(response); },
      [this, record, done = std::move(done)](const GrpcReply& answer) {
        if (!answer.is_lost()) record->template_due = cluster_.now() + kAskForTemplateEvery;
        done();
      });
}

// A failure leaves the last options in force. Without any, the flags might remove a node that the options would keep.
void GrpcCloud::ask_for_options(const Record& record, std::function<void()> done) {
  channel_.call(
      "NodeGroupGetOptions", options_request(record->group.id, autoscaler_),
      [record](std::string_view response) { record->group.options = read_options(response); },
      [record, done = std::move(done)](const GrpcReply& answer) {
        if (answer.code == GrpcReply::kUnimplemented) record->group.options = {};
        if (answer.ok() || answer.code == GrpcReply::kUnimplemented) record->group.scale_down_block.reset();
        done();
      });
}

void GrpcCloud::ask_for_report(const Record& record, std::function<void(bool)> done) {
  const uint64_t number = record->begin_report();
  const auto target = std::make_shared<int>();
  const auto take = [this, record, number, target](std::string_view response) {
    record->take_report(number, *target, read_instances(response), cluster_.now());
    has_news = true;
  };
  channel_.call(
      "NodeGroupTargetSize", group_request(record->group.id),
      [target](std::string_view response) { *target = read_target(response); },
      [this, record, take, done = std::move(done)](const GrpcReply& answer) {
        if (!answer.ok()) return done(false);
        channel_.call("NodeGroupNodes", group_request(record->group.id), take,
                      [done](const GrpcReply& instances) { done(instances.ok()); });
      });
}

void GrpcCloud::read(Symbol pool, Reader reader) {
  if (!records_.contains(pool)) return reader(std::nullopt);
  const auto report = [this, record = records_[pool], reader = std::move(reader)](const GrpcReply& refreshed) {
    if (!refreshed.ok()) return reader(std::nullopt);
    ask_for_report(record, [record, reader](bool ok) { reader(ok ? std::optional(record->group) : std::nullopt); });
  };
  // A call of the process before this one may take effect until its deadline, and must show in what is read.
  const Duration wait = std::max(std::chrono::ceil<Duration>(quiet_until_ - api_.loop().now()), 0ms);
  api_.loop().after(wait, [this, report] { channel_.call("Refresh", {}, {}, report); });
}

void GrpcCloud::write(Symbol pool, const CloudGroup& as_read, const CloudStep& step, Done done) {
  if (!records_.contains(pool)) return done(ActionResult::kRefused);
  const Record record = records_[pool];
  const int from = as_read.target;
  if (step.delta > 0) {
    return change(record, "NodeGroupIncreaseSize", resize_request(as_read.id, step.delta), from, step, std::move(done));
  }
  std::vector<Node> suspects;
  const auto never_registered = [](const CloudMachine& machine) {
    return !machine.node && machine.state == CloudMachine::State::kWanted;
  };
  if (std::ranges::any_of(step.machines, never_registered)) {
    cluster_.nodes().for_each([&](NodeId id, const Node& node) {
      const bool is_linked = std::ranges::find(as_read.machines, id, &CloudMachine::node) != as_read.machines.end();
      if (node.pool_name().empty() && !is_linked) suspects.push_back(node);
    });
  }
  look_for_strays(as_read.id, suspects, [this, record, from, step, done = std::move(done)](ActionResult outcome) {
    outcome == ActionResult::kDone ? shrink(record, from, step, done) : done(outcome);
  });
}

// A machine only seems not to have registered if its Node has another provider ID, or none. The adapter may know.
void GrpcCloud::look_for_strays(const std::string& id, const std::vector<Node>& suspects, const Done& done) {
  if (suspects.empty()) return done(ActionResult::kDone);
  const auto awaited = std::make_shared<size_t>(suspects.size());
  const auto verdict = std::make_shared<ActionResult>(ActionResult::kDone);
  for (const Node& node : suspects) {
    const auto check_group = [this, id, verdict, name = node.meta.name](std::string_view response) {
      if (read_group_of_node(response) != id) return;
      *verdict = ActionResult::kRefused;
      api_.log().rate_limited("warning", "a node is in a group that lists no instance with its provider ID",
                              {{"node", name.view()}, {"id", id}});
    };
    // Adapters answer with an error for a node of another cloud.
    channel_.call("NodeGroupForNode", node_request(node), check_group,
                  [awaited, verdict, done](const GrpcReply& answer) {
                    if (answer.is_lost()) *verdict = ActionResult::kRefused;
                    if (--*awaited == 0) done(*verdict);
                  });
  }
}

void GrpcCloud::shrink(const Record& record, int from, const CloudStep& step, Done done) {
  const std::string& id = record->group.id;
  const int deleted = static_cast<int>(step.machines.size());
  const auto lower_the_rest = [this, record, id, deleted, left = from - deleted, rest = step.delta + deleted,
                               done = std::move(done)](ActionResult outcome) {
    if (outcome != ActionResult::kDone || rest == 0) return done(outcome);
    change(record, "NodeGroupDecreaseTargetSize", resize_request(id, rest), left, {rest},
           // The deletions stand, whatever becomes of the rest.
           [deleted, done](ActionResult lowered) { done(deleted > 0 ? ActionResult::kDone : lowered); });
  };
  if (deleted == 0) return lower_the_rest(ActionResult::kDone);
  std::vector<Node> nodes;
  for (const CloudMachine& machine : step.machines) {
    const Node* node = cluster_.get(machine.node);
    nodes.push_back(node != nullptr ? *node : fake_node(machine));
  }
  change(record, "NodeGroupDeleteNodes", deletion_request(id, nodes), from, {-deleted, step.machines}, lower_the_rest);
}

void GrpcCloud::change(const Record& record, std::string_view method, const std::string& request, int from,
                       CloudStep step, Done done) {
  if (!api_.allows_writes()) return done(ActionResult::kRefused);
  channel_.call(method, request, {},
                [this, record, from, step = std::move(step), done = std::move(done)](const GrpcReply& answer) {
                  record->allow_target(from + step.delta);
                  if (!answer.ok()) return done(answer.is_lost() ? ActionResult::kUnknown : ActionResult::kRefused);
                  record->take_step(from, step, cluster_.now());
                  has_news = true;
                  done(ActionResult::kDone);
                });
}

}  // namespace stowage::cloudprovider::externalgrpc
