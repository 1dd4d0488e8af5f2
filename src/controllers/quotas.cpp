#include "controllers/quotas.h"

#include <algorithm>

#include "controllers/quota_rules.h"

namespace stowage::controllers {

Quotas::Quotas(Cluster& cluster) : cluster_(cluster) { recount(); }

void Quotas::on_object(const ObjectChange& change) {
  const auto id = change.as<ResourceQuota>();
  if (!id || writing_status_) return;
  needs_recount_ = true;
  queue_.mark(id);
}

void Quotas::follow(const PodChange& change) {
  const PodIndexedFields& before = change.before;
  const PodIndexedFields& after = change.after;
  if (needs_recount_ || (before.cls == after.cls && before.is_finished() == after.is_finished())) return;
  charge(before, -1);
  charge(after, +1);
}

void Quotas::charge(const PodIndexedFields& pod, int sign) {
  const auto accounts = pod.cls == nullptr ? accounts_.end() : accounts_.find(pod.cls->ns);
  if (accounts == accounts_.end()) return;
  const ResourceList& usage = usage_of(*pod.cls, pod.is_finished());
  for (Account& account : accounts->second) {
    const ResourceQuota& quota = cluster_[account.quota];
    if (!is_in_scope(quota, *pod.cls->spec)) continue;
    for (const auto& entry : quota.hard) {
      Quantity total = account.used.get(entry.name);
      account.used.set(entry.name, sign > 0 ? total += usage.get(entry.name) : total -= usage.get(entry.name));
    }
    queue_.mark(account.quota);
  }
}

void Quotas::recount() {
  needs_recount_ = false;
  accounts_.clear();
  std::vector<Id<ResourceQuota>> quotas = cluster_.all<ResourceQuota>().ids();
  std::stable_sort(quotas.begin(), quotas.end(),
                   [&](auto a, auto b) { return cluster_[a].meta.name < cluster_[b].meta.name; });
  for (const auto id : quotas) {
    accounts_[cluster_[id].meta.ns].push_back({.quota = id});
    queue_.mark(id);
  }
  if (!quotas.empty()) cluster_.pods().for_each([&](PodId, const Pod& pod) { charge(PodIndexedFields::of(pod), +1); });
}

const ResourceList& Quotas::usage_of(const PodClass& cls, bool finished) {
  const auto [entry, is_new] = usage_.try_emplace(std::pair{cls.spec.get(), finished});
  if (is_new) entry->second = quota_usage(*cls.spec, finished);
  return entry->second;
}

void Quotas::reconcile() {
  if (needs_recount_) recount();
  writing_status_ = true;
  queue_.run(cluster_.now(), [&](Id<ResourceQuota> id) {
    const ResourceQuota* quota = cluster_.get(id);
    if (quota == nullptr) return Requeue{};
    const std::vector<Account>& accounts = accounts_[quota->meta.ns];
    const auto account =
        std::find_if(accounts.begin(), accounts.end(), [&](const Account& a) { return a.quota == id; });
    ResourceList used;
    for (const auto& entry : quota->hard) {
      used.set(entry.name, (is_pod_quota_resource(entry.name) ? account->used : quota->used).get(entry.name));
    }
    if (used != quota->used) cluster_.update(id, [&](ResourceQuota& row) { row.used = std::move(used); });
    return Requeue{};
  });
  writing_status_ = false;
}

std::string Quotas::first_refusal(const PodClass& cls) {
  const auto accounts = accounts_.find(cls.ns);
  if (accounts == accounts_.end()) return {};
  for (const Account& account : accounts->second) {
    const ResourceQuota& quota = cluster_[account.quota];
    if (!is_in_scope(quota, *cls.spec)) continue;
    std::string reason = quota_refusal(quota, account.used, *cls.spec, usage_of(cls, false));
    if (!reason.empty()) return reason;
  }
  return {};
}

}  // namespace stowage::controllers
