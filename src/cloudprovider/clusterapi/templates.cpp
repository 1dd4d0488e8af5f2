#include "cloudprovider/clusterapi/templates.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/format.h"
#include "base/json_fields.h"
#include "cloudprovider/clusterapi/objects.h"

namespace stowage::cloudprovider::clusterapi {
namespace {

// Its provider fills the status in some time after the template is made.
constexpr Duration kReadTemplateEvery = 1min;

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

}  // namespace stowage::cloudprovider::clusterapi
