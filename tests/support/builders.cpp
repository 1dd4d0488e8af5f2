#include "support/builders.h"

#include "model/well_known.h"

namespace stowage::test {

ResourceList resources(std::initializer_list<std::pair<std::string_view, std::string_view>> amounts) {
  ResourceList list;
  for (const auto& [name, amount] : amounts) {
    if (!amount.empty()) list.set(Symbol(name), Quantity::parse(amount).value());
  }
  return list;
}

LabelSelector selector(std::string_view text) { return LabelSelector::parse(text).value(); }

Node node(std::string_view name, std::string_view cpu, std::string_view memory, const Labels& labels) {
  Node made{.meta = {.name = Symbol(name), .labels = {{"kubernetes.io/hostname", name}}}};
  made.meta.labels.set_all(labels);
  made.capacity = made.allocatable = resources({{"cpu", cpu}, {"memory", memory}, {"pods", "110"}});
  return made;
}

PodTemplate pod_template(std::string_view app, std::string_view cpu, std::string_view memory, const SpecEdit& edit) {
  auto spec = std::make_shared<PodSpec>();
  spec->containers = {
      {.name = "main"_s, .image = "nginx:1.27"_s, .requests = resources({{"cpu", cpu}, {"memory", memory}})}};
  if (edit) edit(*spec);
  return {.ns = known::kDefault, .labels = {{"app", app}}, .spec = spec};
}

PodId add_pod(Cluster& cluster, std::string name, const PodTemplate& pod, std::string_view node_name,
              WorkloadId owner) {
  Pod made{.name = std::move(name), .cls = cluster.intern(pod), .owner = owner, .node_name = Symbol(node_name)};
  if (made.has_node()) {
    made.phase = PodPhase::kRunning;
    made.scheduled = made.started = made.ready_since = cluster.now();
  }
  return cluster.add(std::move(made));
}

Workload workload(WorkloadKind kind, const PodTemplate& pod, int replicas) {
  const Symbol app = pod.labels.get("app"_s);
  return {.meta = {.name = app, .ns = pod.ns},
          .kind = kind,
          .replicas = replicas,
          .selector = {.match_labels = {{"app", app.view()}}},
          .pod = pod};
}

}  // namespace stowage::test
