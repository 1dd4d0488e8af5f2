#include "live/snapshot.h"

#include <sstream>

#include "base/format.h"
#include "codec/list_writer.h"
#include "codec/snapshot_marks.h"
#include "kube/reflector.h"
#include "live/resources.h"

namespace stowage::live {
namespace {

class SnapshotTaker {
 public:
  SnapshotTaker(const kube::Access& access, ListFormat format, const TextSink& sink, Diagnostics& diagnostics)
      : server_(access.server), api_(loop_, access, log_), writer_(format, sink), diagnostics_(diagnostics) {}

  void take() {
    for (const kube::Resource& resource : kEngineResources) add_all(resource);
    add_all(kube::kNodePools);
    for (const kube::Resource& resource : kControllerResources) add_all(resource);
    for (const kube::Resource& resource : kAddOnResources) {
      // Discovery is open to all, whereas a list of what is not installed may be forbidden.
      if (api_.call_and_wait(kube::Call::get(fmt::format("/apis/{}", resource.api_version))).ok()) add_all(resource);
    }
    for (const char* name : {"cluster-autoscaler-status", "cluster-autoscaler-priority-expander"}) add_config_map(name);
    add_all(kube::kPods);
    writer_.close();
  }

 private:
  void add(json::object& object) {
    scrub_for_snapshot(object);
    writer_.add(std::move(object));
  }

  void add_all(const kube::Resource& resource) {
    std::optional<kube::Reply> end;
    kube::list_all(
        api_, resource, {}, [&](json::object& item) { add(item); }, [&](kube::Reply& last) { end = std::move(last); });
    while (!end) loop_.poll(1s);
    const bool is_needed = resource.kind == "Pod" || resource.kind == "Node";
    if (end->ok() || (end->status == 404 && !is_needed)) return;
    const bool is_forbidden = end->status == 403;
    const Problem problem{.message = fmt::format("cannot list the {} of {}: {}", resource.plural, server_, end->error),
                          .fix = is_forbidden
                                     ? fmt::format("ask for the right to list {} in all namespaces", resource.plural)
                                     : "check that `kubectl get nodes` works with this kubeconfig"};
    if (is_needed || !is_forbidden) throw InputError(problem);
    diagnostics_.warn(problem);
  }

  void add_config_map(std::string_view name) {
    constexpr kube::Resource kConfigMaps{"v1", "ConfigMap", "configmaps"};
    kube::Reply reply = api_.call_and_wait(kube::Call::get(kConfigMaps.path("kube-system", name)));
    if (reply.ok()) return add(reply.body);
    if (reply.status == 404) return;
    diagnostics_.warn({.message = fmt::format("cannot read the ConfigMap kube-system/{}: {}", name, reply.error)});
  }

  std::string server_;
  kube::Loop loop_;
  std::ostringstream unused_;
  kube::Log log_{unused_};
  kube::Api api_;
  ListWriter writer_;
  Diagnostics& diagnostics_;
};

}  // namespace

void write_snapshot(const kube::Access& access, ListFormat format, const TextSink& sink, Diagnostics& diagnostics) {
  SnapshotTaker(access, format, sink, diagnostics).take();
}

}  // namespace stowage::live
