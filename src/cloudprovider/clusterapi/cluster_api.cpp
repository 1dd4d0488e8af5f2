#include "cloudprovider/clusterapi/cluster_api.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <set>

#include "base/format.h"
#include "base/json_fields.h"
#include "cloudprovider/provider.h"

namespace stowage::cloudprovider::clusterapi {
namespace {

// Its provider fills the status in some time after the template is made.
constexpr Duration kReadTemplateEvery = 1min;

constexpr Duration kLookForClusterApiEvery = 5s;

using fields::metadata_text;

}  // namespace

void find_preferred_version(kubeclient::Api& api, std::string_view group,
                            std::function<void(std::string_view, const kubeclient::Reply&)> done) {
  api.call(kubeclient::Call::get("/apis/" + http::url_escape(group)),
           [done = std::move(done)](kubeclient::Reply& reply) {
             done(fields::text(fields::child(reply.body, "preferredVersion"), "groupVersion"), reply);
           });
}

void InfrastructureTemplates::follow(const json::object& deployment) {
  const json::object& ref = fields::child(deployment, "spec", "template", "spec", "infrastructureRef");
  if (fields::text(ref, "kind").empty() || fields::text(ref, "name").empty()) return forget(key_of(deployment));
  std::shared_ptr<FollowedTemplate>& entry = entries_[key_of(deployment)];
  if (entry && entry->ref == ref) return;
  entry = std::make_shared<FollowedTemplate>(FollowedTemplate{
      std::string(fields::metadata_text(deployment, "namespace")), json::object(ref, json::storage_ptr())});
  ask(entry);
}

json::object InfrastructureTemplates::status_for(const std::string& deployment_key) const {
  const auto found = entries_.find(deployment_key);
  return found != entries_.end() ? found->second->status.value_or(json::object()) : json::object();
}

bool InfrastructureTemplates::is_current() const {
  return std::ranges::all_of(entries_, [](const auto& entry) { return entry.second->status.has_value(); });
}

// v1beta1 names the template's version, and v1beta2 only its group.
void InfrastructureTemplates::ask(const std::weak_ptr<FollowedTemplate>& followed) {
  const std::shared_ptr<FollowedTemplate> entry = followed.lock();
  if (!entry) return;
  if (!fields::has(entry->ref, "apiGroup")) return get(entry, fields::text(entry->ref, "apiVersion"));
  find_preferred_version(api_, fields::text(entry->ref, "apiGroup"),
                         [this, entry](std::string_view version, const kubeclient::Reply& reply) {
                           version.empty() ? take(entry, reply) : get(entry, version);
                         });
}

void InfrastructureTemplates::get(const std::shared_ptr<FollowedTemplate>& entry, std::string_view api_version) {
  const std::string plural = absl::AsciiStrToLower(fmt::format("{}s", fields::text(entry->ref, "kind")));
  const kubeclient::Resource resource{.api_version = api_version, .plural = plural};
  api_.call(kubeclient::Call::get(resource.path(entry->ns, fields::text(entry->ref, "name"))),
            [this, entry](kubeclient::Reply& reply) { take(entry, reply); });
}

void InfrastructureTemplates::take(const std::shared_ptr<FollowedTemplate>& entry, const kubeclient::Reply& reply) {
  if (reply.ok() || !entry->status) entry->status = fields::child(reply.body, "status");
  if (!reply.ok()) {
    api_.log().rate_limited("warning", "cannot read an infrastructure template",
                            {{"name", fields::text(entry->ref, "name")}, {"error", reply.error}});
  }
  on_change_();
  api_.loop().after(kReadTemplateEvery, [this, followed = std::weak_ptr(entry)] { ask(followed); });
}

ClusterApi::ClusterApi(kubeclient::Api& workload, const std::optional<kubeclient::RestConfig>& management,
                       Discovery discovery)
    : api_(management ? management_.emplace(workload.loop(), *management, workload.log()) : workload),
      discovery_(std::move(discovery)),
      templates_(api_, [this] { has_news = true; }) {
  if (management_) management_->guard_writes([&workload](const kubeclient::Call&) { return workload.allows_writes(); });
  begin();
}

void ClusterApi::begin() {
  find_preferred_version(api_, kGroup, [this](std::string_view version, const kubeclient::Reply& reply) {
    api_version_ = version;
    if (!version.empty()) return watch();
    api_.log().rate_limited(
        "error", "cannot find Cluster API",
        {{"error", reply.error}, {"fix", "give the management cluster's kubeconfig as --cloud-config"}});
    api_.loop().after(kLookForClusterApiEvery, [this] { begin(); });
  });
}

void ClusterApi::watch() {
  api_.log().info("found Cluster API", {{"version", api_version_}});
  deployment_watch_.emplace(
      api_, kubeclient::Resource{api_version_, "MachineDeployment", "machinedeployments", discovery_.ns},
      kubeclient::Reflector::Listener{
          [this](json::object& body) { put_deployment(body); },
          [this](std::string_view ns, std::string_view name) { remove_deployment(fmt::format("{}/{}", ns, name)); }});
  const auto put_machine = [this](json::object& body) {
    machines_[key_of(body)] = Machine::from(body);
    has_news = true;
  };
  const auto remove_machine = [this](std::string_view ns, std::string_view name) {
    machines_.erase(fmt::format("{}/{}", ns, name));
    has_news = true;
  };
  machine_watch_.emplace(api_, kubeclient::Resource{api_version_, "Machine", "machines", discovery_.ns},
                         kubeclient::Reflector::Listener{put_machine, remove_machine},
                         kubeclient::Reflector::Need::kRequired, "labelSelector=" + http::url_escape(kDeploymentLabel));
}

void ClusterApi::put_deployment(const json::object& body) {
  std::string diagnostic;
  if (!discovery_.allows(body) || !group_of(body, {}, diagnostic)) {
    if (!diagnostic.empty()) {
      api_.log().rate_limited("warning", "a MachineDeployment is left alone",
                              {{"name", key_of(body)}, {"error", diagnostic}});
    }
    return remove_deployment(key_of(body));
  }
  deployments_[key_of(body)] = body;
  templates_.follow(body);
  check_for_other_clusters();
}

void ClusterApi::remove_deployment(const std::string& key) {
  deployments_.erase(key);
  templates_.forget(key);
  check_for_other_clusters();
}

// Nothing says which of them is this cluster, and growing another's groups would help no pod here.
void ClusterApi::check_for_other_clusters() {
  has_news = true;
  std::set<std::string> clusters;
  for (const auto& [key, body] : deployments_) {
    clusters.insert(fmt::format("{}/{}", metadata_text(body, "namespace"), cluster_of(body)));
  }
  spans_clusters_ = clusters.size() > 1;
  if (!spans_clusters_) return;
  api_.log().rate_limited("error", "the MachineDeployments are of several clusters, so none is scaled",
                          {{"fix", "add --node-group-auto-discovery=clusterapi:namespace=NAME,clusterName=NAME"}});
}

bool ClusterApi::is_current() const {
  return deployment_watch_ && deployment_watch_->is_current() && machine_watch_->is_current() &&
         templates_.is_current() && !spans_clusters_;
}

CloudGroups ClusterApi::groups() const {
  std::map<std::string_view, std::vector<Machine>> by_deployment;
  for (const auto& [key, machine] : machines_) {
    if (deployments_.contains(machine.deployment)) by_deployment[machine.deployment].push_back(machine);
  }
  CloudGroups all;
  for (const auto& [key, body] : deployments_) {
    std::string diagnostic;
    CloudGroup& group = all[Symbol(metadata_text(body, "name"))] =
        group_of(body, by_deployment[key], diagnostic).value();
    group.template_node = template_node_of(body, templates_.status_for(key));
  }
  return all;
}

void ClusterApi::read(Symbol pool, Reader reader) {
  const auto known = std::ranges::find_if(
      deployments_, [&](const auto& entry) { return pool == metadata_text(entry.second, "name"); });
  if (known == deployments_.end() || spans_clusters_) return reader(std::nullopt);
  const std::string path = deployment_watch_->resource().path(metadata_text(known->second, "namespace"), pool.view());
  api_.call(kubeclient::Call::get(path), [this, pool, reader = std::move(reader)](kubeclient::Reply& reply) {
    if (!reply.ok()) {
      api_.log().rate_limited("warning", "cannot read a MachineDeployment",
                              {{"name", pool.view()}, {"error", reply.error}});
      return reader(std::nullopt);
    }
    deployment_watch_->take_update(reply.body);
    readings_[pool] = {std::move(reply.body)};
    read_machines(pool, reader);
  });
}

// After the deployment, whose version the write names: the machines are then no older than its replicas.
void ClusterApi::read_machines(Symbol pool, Reader reader) {
  Reading& reading = readings_[pool];
  kubeclient::Resource machines = machine_watch_->resource();
  machines.within = metadata_text(reading.deployment, "namespace");
  const auto take = [this, &reading](json::object& body) {
    machine_watch_->take_update(body);
    if (Machine machine = Machine::from(body); !machine.set.empty()) reading.machines.push_back(std::move(machine));
  };
  kubeclient::list_all(api_, machines,
                       "labelSelector=" + http::url_escape(fmt::format("{}={}", kDeploymentLabel, pool)), take,
                       [this, &reading, reader = std::move(reader)](kubeclient::Reply& last_page) {
                         std::string diagnostic;
                         const bool is_ours = last_page.ok() && discovery_.allows(reading.deployment);
                         reader(is_ours ? group_of(reading.deployment, reading.machines, diagnostic) : std::nullopt);
                       });
}

void ClusterApi::write(Symbol pool, const CloudGroup& as_read, const CloudStep& step, Done done) {
  const int replicas = as_read.target + step.delta;
  if (step.delta > 0) return scale(pool, replicas, std::move(done));
  auto marks = plan_marks(readings_[pool].machines, as_read.target, step);
  if (const auto* hold = std::get_if<ScaleDownHold>(&marks)) {
    api_.log().rate_limited(hold->outcome == ActionResult::kConflict ? "info" : "warning",
                            "a MachineDeployment cannot shrink now", {{"name", pool.view()}, {"reason", hold->reason}});
    return done(hold->outcome);
  }
  mark_then_scale(pool, std::get<std::vector<MarkChange>>(std::move(marks)), replicas, std::move(done));
}

void ClusterApi::mark_then_scale(Symbol pool, std::vector<MarkChange> marks, int replicas, Done done) {
  if (marks.empty()) return scale(pool, replicas, std::move(done));
  const MarkChange change = marks.front();
  marks.erase(marks.begin());
  json::object meta{{"resourceVersion", change.version}};
  fields::ensure(meta, "annotations")[kDeleteAnnotation] = change.is_marked ? json::value(kOurMark) : json::value();
  const std::string path =
      machine_watch_->resource().path(metadata_text(readings_[pool].deployment, "namespace"), change.machine);
  api_.call(kubeclient::Call::merge_patch(path, {{"metadata", meta}}),
            [this, pool, marks = std::move(marks), replicas, done = std::move(done)](kubeclient::Reply& reply) {
              // A mark alone deletes nothing, so one in doubt can be set again.
              const ActionResult outcome = outcome_of_write(reply);
              if (outcome != ActionResult::kDone)
                return done(outcome == ActionResult::kRefused ? outcome : ActionResult::kConflict);
              machine_watch_->take_update(reply.body);
              mark_then_scale(pool, marks, replicas, done);
            });
}

void ClusterApi::scale(Symbol pool, int replicas, Done done) {
  json::object& deployment = readings_[pool].deployment;
  json::object patch;
  fields::ensure(patch, "metadata")["resourceVersion"] = metadata_text(deployment, "resourceVersion");
  fields::ensure(patch, "spec")["replicas"] = replicas;
  const std::string path =
      deployment_watch_->resource().path(metadata_text(deployment, "namespace"), pool.view(), "scale");
  api_.call(kubeclient::Call::merge_patch(path, patch), [this, &deployment, replicas,
                                                         done = std::move(done)](kubeclient::Reply& reply) {
    if (reply.ok()) {
      // The answer is a Scale. By the precondition, nothing else of the deployment has changed.
      fields::ensure(deployment, "spec")["replicas"] = replicas;
      fields::ensure(deployment, "metadata")["resourceVersion"] = metadata_text(reply.body, "resourceVersion");
      deployment_watch_->take_update(deployment);
    }
    done(outcome_of_write(reply));
  });
}

ActionResult ClusterApi::outcome_of_write(const kubeclient::Reply& reply) {
  const ActionResult outcome = result_of(reply);
  if (outcome == ActionResult::kDone || outcome == ActionResult::kConflict) return outcome;
  api_.log().rate_limited("warning", "a write to Cluster API failed", {{"error", reply.error}});
  // What has gone is not the node, so the next reading decides.
  return outcome == ActionResult::kGone ? ActionResult::kConflict : outcome;
}

}  // namespace stowage::cloudprovider::clusterapi
