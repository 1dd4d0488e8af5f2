#include "state/device_allocator.h"

#include <algorithm>

#include "base/format.h"

namespace stowage {
namespace {

using DeviceMatch = DeviceSelectors::Match;

// Returns the first class that does not exist, as a message.
std::string look_up_classes(const Cluster& cluster, ResolvedClaim& claim) {
  std::string missing;
  for (const std::vector<DeviceRequest>& alternatives : claim.spec->requests) {
    std::vector<ResolvedClaim::Request>& resolved = claim.requests.emplace_back();
    for (const DeviceRequest& wanted : alternatives) {
      ResolvedClaim::Request& request = resolved.emplace_back(ResolvedClaim::Request{&wanted});
      if (const auto* device_class = cluster.get<DeviceClass>({}, wanted.device_class)) {
        std::vector<Symbol> selectors = device_class->selectors;
        selectors.insert(selectors.end(), wanted.selectors.begin(), wanted.selectors.end());
        request.matcher = &cluster.device_index().selectors().matcher(selectors);
        request.class_selectors = device_class->selectors.size();
      } else if (missing.empty()) {
        missing = fmt::format("request {}: device class {} does not exist", wanted.name, wanted.device_class);
      }
    }
  }
  return missing;
}

// Returns why the entry has no claim that can be used.
std::string resolve_claim(const Cluster& cluster, const Pod& pod, const PodResourceClaim& entry, bool reads_own,
                          ResolvedClaim& claim) {
  claim = {.ns = pod.ns(), .name = entry.source, .is_named = !entry.is_template};
  if (claim.is_named) {
    claim.id = cluster.find<ResourceClaim>(pod.ns(), entry.source);
    if (!claim.id) return fmt::format("resourceclaim \"{}\" not found", entry.source);
  } else if (reads_own) {
    claim.id = cluster.device_index().claim_made_for(pod, entry.name);
  }
  const ResourceClaim* stored = cluster.get(claim.id);
  if (stored != nullptr) {
    claim.name = stored->meta.name;
    claim.spec = stored->spec;
  } else if (const auto* source = cluster.get<ResourceClaimTemplate>(pod.ns(), entry.source)) {
    claim.spec = source->spec;
  } else {
    return fmt::format("resourceclaimtemplate \"{}\" not found", entry.source);
  }
  std::string missing_class = look_up_classes(cluster, claim);
  if (stored != nullptr && stored->meta.deleted != kNever)
    return fmt::format("resourceclaim \"{}\" is being deleted", claim.name);
  if (stored != nullptr && stored->allocation) return {};
  if (claim.spec->is_unmodelled && cluster.is_shared())
    return fmt::format("claim {} asks for capacity or a distinctAttribute, which Stowage does not model", claim.name);
  return missing_class;
}

const DeviceAttribute* constrained_attribute(const Device& device, const DeviceConstraint& constraint) {
  const auto found = std::ranges::find_if(device.attributes, [&](const DeviceAttribute& one) {
    return one.name == constraint.name && one.domain == constraint.domain &&
           one.type != DeviceAttribute::Type::kCapacity;
  });
  return found != device.attributes.end() ? &*found : nullptr;
}

bool is_constrained(const DeviceRequest& request, const DeviceConstraint& constraint) {
  return constraint.requests.empty() || std::ranges::any_of(constraint.requests, [&](Symbol name) {
           return name == request.name || name == request.parent;
         });
}

// Depth first, over claims, requests, alternatives and devices: allocateOne. After an error every step fails.
class DeviceSearch {
 public:
  DeviceSearch(const ClaimsToAllocate& claims, const DeviceOffers& offers, bool is_live)
      : claims_(claims), offers_(offers), is_live_(is_live) {}

  DeviceChoice run() {
    for (const ResolvedClaim* claim : claims_) check_claim(*claim);
    choice_.is_found = choice_.error.empty() && may_suffice() && solve(0, 0);
    if (!choice_.is_found) choice_.picks.clear();
    return std::move(choice_);
  }

 private:
  using Request = ResolvedClaim::Request;

  // It stands in for kube-scheduler's timeout, which rejects the node too.
  static constexpr int kMaxSteps = 200'000;
  // How many of the devices that have led nowhere the next is compared with.
  static constexpr size_t kMaxRemembered = 8;

  bool fail(std::string error) {
    if (choice_.error.empty()) choice_.error = std::move(error);
    return false;
  }
  bool has_ended() const { return !choice_.error.empty() || steps_ > kMaxSteps; }

  DeviceMatch match_of(const Request& request, const DeviceOffer& offer) const {
    if (request.matcher == nullptr || (is_live_ && offer.device->is_unmodelled)) return DeviceMatch::kNo;
    return request.matcher->of(offer.description);
  }

  bool selects(const ResolvedClaim& claim, const Request& request, const DeviceOffer& offer) {
    const DeviceMatch match = match_of(request, offer);
    if (match != DeviceMatch::kError) return match == DeviceMatch::kYes;
    const auto [position, error] = request.matcher->error_on(offer.description);
    const bool is_classes = position < request.class_selectors;
    return fail(fmt::format("{}: selector #{}: CEL runtime error: {}",
                            is_classes ? fmt::format("class {}", request.wanted->device_class)
                                       : fmt::format("claim {}/{}", claim.ns, claim.name),
                            is_classes ? position : position - request.class_selectors, error));
  }

  int64_t count_all(const ResolvedClaim& claim, const Request& request) {
    int64_t devices = 0;
    for (const DeviceOffer& offer : offers_) {
      if (offer.is_pool_incomplete) {
        fail(
            fmt::format("claim {}/{}, request {}: asks for all devices, but resource pool {}/{} is currently being "
                        "updated",
                        claim.ns, claim.name, request.wanted->name, offer.set->driver, offer.slice->pool));
      }
      devices += selects(claim, request, offer) ? 1 : 0;
    }
    return devices;
  }

  // The errors that kube-scheduler finds before it searches.
  void check_claim(const ResolvedClaim& claim) {
    int64_t devices = 0;
    for (const std::vector<Request>& alternatives : claim.requests) {
      int64_t fewest = INT32_MAX;
      for (const Request& request : alternatives)
        fewest = std::min(fewest, request.wanted->wants_all ? count_all(claim, request) : request.wanted->count);
      devices += fewest;
    }
    if (std::cmp_less_equal(devices, ResourceClaim::kMaxDevices)) return;
    fail(fmt::format("claim {}/{}: number of requested devices {} exceeds the claim limit of {}", claim.ns, claim.name,
                     devices, ResourceClaim::kMaxDevices));
  }

  template <class Test>
  bool holds_for_all_requests(const Test& test) const {
    for (const ResolvedClaim* claim : claims_) {
      for (const std::vector<Request>& alternatives : claim->requests) {
        if (!std::ranges::all_of(alternatives, test)) return false;
      }
    }
    return true;
  }

  // Counts first, which spares most full nodes the search. Where a selector fails, it is left to the search to say
  // whether that device is reached.
  bool may_suffice() const {
    int64_t wanted = 0;
    absl::InlinedVector<bool, 16> is_useful(offers_.size());
    for (const ResolvedClaim* claim : claims_) {
      for (const std::vector<Request>& alternatives : claim->requests) {
        const Request& request = alternatives.front();
        if (alternatives.size() > 1 || request.wanted->wants_all || request.wanted->admin_access) continue;
        wanted += request.wanted->count;
        for (size_t i = 0; i < offers_.size(); ++i) {
          const DeviceMatch match = offers_[i].is_taken ? DeviceMatch::kNo : match_of(request, offers_[i]);
          is_useful[i] = is_useful[i] || match == DeviceMatch::kYes;
        }
      }
    }
    const auto never_fails = [&](const Request& request) {
      return std::ranges::none_of(
          offers_, [&](const DeviceOffer& offer) { return match_of(request, offer) == DeviceMatch::kError; });
    };
    return std::count(is_useful.begin(), is_useful.end(), true) >= wanted || !holds_for_all_requests(never_fails);
  }

  // Admin access takes no device from other pods, but does from the later claims of its own pod: deviceInUse.
  bool is_free_for(const ResolvedClaim& claim, const DeviceRequest& request, size_t offer) const {
    if (offers_[offer].is_taken && !request.admin_access) return false;
    return std::ranges::none_of(choice_.picks, [&](const DeviceChoice::Pick& pick) {
      return pick.offer == offer && (pick.claim == &claim || !request.admin_access);
    });
  }

  bool is_tolerated(const DeviceRequest& request, size_t offer) const {
    return first_blocking_taint(offers_[offer].device->taints, request.tolerations) == nullptr;
  }

  bool keeps_constraints(const ResolvedClaim& claim, const DeviceRequest& request, size_t offer) const {
    return std::ranges::all_of(claim.spec->constraints, [&](const DeviceConstraint& constraint) {
      if (!is_constrained(request, constraint)) return true;
      const DeviceAttribute* own = constrained_attribute(*offers_[offer].device, constraint);
      const auto earlier = std::ranges::find_if(choice_.picks, [&](const DeviceChoice::Pick& pick) {
        return pick.claim == &claim && is_constrained(*pick.request, constraint);
      });
      return own != nullptr && (earlier == choice_.picks.end() ||
                                *own == *constrained_attribute(*offers_[earlier->offer].device, constraint));
    });
  }

  // Whether nothing in the claims tells two devices apart, so that where one led to no solution the other will not.
  bool are_interchangeable(size_t a, size_t b) const {
    const auto is_either = [&](const DeviceChoice::Pick& pick) { return pick.offer == a || pick.offer == b; };
    if (offers_[a].is_taken != offers_[b].is_taken || std::ranges::any_of(choice_.picks, is_either)) return false;
    for (const ResolvedClaim* claim : claims_) {
      for (const DeviceConstraint& constraint : claim->spec->constraints) {
        const DeviceAttribute* one = constrained_attribute(*offers_[a].device, constraint);
        const DeviceAttribute* other = constrained_attribute(*offers_[b].device, constraint);
        if (one != nullptr && other != nullptr ? *one != *other : one != other) return false;
      }
    }
    return holds_for_all_requests([&](const Request& request) {
      return match_of(request, offers_[a]) == match_of(request, offers_[b]) &&
             is_tolerated(*request.wanted, a) == is_tolerated(*request.wanted, b);
    });
  }

  // Meets this request of this claim, and all after it.
  bool solve(size_t claim_index, size_t request_index) {
    if (claim_index == claims_.size()) return true;
    const ResolvedClaim& claim = *claims_[claim_index];
    if (request_index == claim.requests.size()) {
      return std::cmp_less_equal(std::ranges::count(choice_.picks, &claim, &DeviceChoice::Pick::claim),
                                 ResourceClaim::kMaxDevices) &&
             solve(claim_index + 1, 0);
    }
    const size_t picked = choice_.picks.size();
    const auto solve_rest = [&] { return solve(claim_index, request_index + 1); };
    for (const Request& request : claim.requests[request_index]) {
      if (request.wanted->wants_all ? pick_all(claim, request) && solve_rest()
                                    : pick_some(claim, request, request.wanted->count, 0, solve_rest))
        return true;
      choice_.picks.erase(choice_.picks.begin() + picked, choice_.picks.end());
      if (++steps_; has_ended()) break;
    }
    return false;
  }

  bool pick_all(const ResolvedClaim& claim, const Request& request) {
    const size_t picked = choice_.picks.size();
    const DeviceRequest& wanted = *request.wanted;
    for (size_t offer = 0; offer < offers_.size(); ++offer) {
      if (!selects(claim, request, offers_[offer])) continue;
      if (!is_free_for(claim, wanted, offer) || !is_tolerated(wanted, offer)) return false;
      if (!keeps_constraints(claim, wanted, offer)) {
        return fail(fmt::format(
            "claim {}/{}, request {}: cannot add device {} because a claim constraint would not be satisfied", claim.ns,
            claim.name, wanted.name, offers_[offer].device->name));
      }
      choice_.picks.push_back({&claim, &wanted, offer});
    }
    return choice_.picks.size() > picked;
  }

  // A request's devices are picked in rising order, since their order does not matter.
  bool pick_some(const ResolvedClaim& claim, const Request& request, int64_t count, size_t first,
                 absl::FunctionRef<bool()> solve_rest) {
    if (count <= 0) return solve_rest();
    if (std::cmp_greater(count, ResourceClaim::kMaxDevices)) return false;
    const DeviceRequest& wanted = *request.wanted;
    absl::InlinedVector<size_t, 16> candidates;
    bool meets_error = false;
    for (size_t offer = first; offer < offers_.size() && !meets_error; ++offer) {
      if (!is_free_for(claim, wanted, offer)) continue;
      const DeviceMatch match = match_of(request, offers_[offer]);
      meets_error = match == DeviceMatch::kError;
      if (meets_error ||
          (match == DeviceMatch::kYes && is_tolerated(wanted, offer) && keeps_constraints(claim, wanted, offer)))
        candidates.push_back(offer);
    }
    absl::InlinedVector<size_t, kMaxRemembered> tried;
    for (size_t i = 0; i < candidates.size() && (meets_error || std::cmp_less_equal(count, candidates.size() - i));
         ++i) {
      if (++steps_; has_ended() || !selects(claim, request, offers_[candidates[i]])) break;
      const auto is_alike = [&](size_t offer) { return are_interchangeable(offer, candidates[i]); };
      if (std::ranges::any_of(tried, is_alike)) continue;
      if (tried.size() == kMaxRemembered) tried.erase(tried.begin());
      tried.push_back(candidates[i]);
      choice_.picks.push_back({&claim, &wanted, candidates[i]});
      if (pick_some(claim, request, count - 1, candidates[i] + 1, solve_rest)) return true;
      choice_.picks.pop_back();
    }
    return false;
  }

  const ClaimsToAllocate& claims_;
  const DeviceOffers& offers_;
  bool is_live_;
  DeviceChoice choice_;
  int steps_ = 0;
};

template <class Test>
bool has_request(const PodClaims& pod, const Test& test) {
  return std::ranges::any_of(pod.claims, [&](const ResolvedClaim& claim) {
    return std::ranges::any_of(claim.requests, [&](const auto& options) { return std::ranges::any_of(options, test); });
  });
}

}  // namespace

PodClaims::PodClaims(const Cluster& cluster, const Pod& pod, OwnClaims own) : is_live(cluster.is_shared()) {
  const bool reads_own = own == OwnClaims::kStored || pod.has_particular_claims;
  for (const PodResourceClaim& entry : pod.spec().resource_claims) {
    ResolvedClaim claim;
    if (std::string why = resolve_claim(cluster, pod, entry, reads_own, claim); problem.empty())
      problem = std::move(why);
    const bool is_repeat = claim.id && std::ranges::count(claims, claim.id, &ResolvedClaim::id) > 0;
    if (claim.spec && !is_repeat) claims.push_back(std::move(claim));
  }
}

ClaimsToAllocate PodClaims::all() const {
  ClaimsToAllocate every;
  for (const ResolvedClaim& claim : claims) every.push_back(&claim);
  return every;
}

bool PodClaims::has_failing_selector() const {
  return has_request(*this, [](const ResolvedClaim::Request& one) { return one.matcher && one.matcher->can_fail(); });
}

bool PodClaims::can_fail() const {
  int64_t devices = 0;
  return has_failing_selector() || has_request(*this, [&](const ResolvedClaim::Request& one) {
           return one.wanted->wants_all || std::cmp_greater(devices += one.wanted->count, ResourceClaim::kMaxDevices);
         });
}

// The selector is that of createNodeSelector.
DeviceAllocation DeviceChoice::allocation_for(const ResolvedClaim& claim, const DeviceOffers& offers,
                                              Symbol node_name) const {
  DeviceAllocation allocation{.is_assumed = true};
  NodeSelectorTerm reach;
  bool is_local = false;
  const auto include = [](const std::vector<Requirement>& some, std::vector<Requirement>& all) {
    for (const Requirement& one : some) {
      if (std::ranges::count(all, one) == 0) all.push_back(one);
    }
  };
  for (const Pick& pick : picks) {
    if (pick.claim != &claim) continue;
    const ResourceSlice& slice = *offers[pick.offer].slice;
    allocation.results.push_back({pick.request->name, slice.set.driver, slice.pool, offers[pick.offer].device->name,
                                  pick.request->admin_access});
    is_local = is_local || offers[pick.offer].is_local();
    if (!slice.node_selector || slice.node_selector->terms.empty()) continue;
    include(slice.node_selector->terms[0].expressions, reach.expressions);
    include(slice.node_selector->terms[0].fields, reach.fields);
  }
  static const Symbol name_field("metadata.name");
  if (is_local) reach = {.fields = {{name_field, Operator::kIn, {node_name}}}};
  if (reach != NodeSelectorTerm{}) allocation.node_selector.emplace().terms.push_back(std::move(reach));
  return allocation;
}

void DeviceChoice::mark_taken(DeviceOffers& offers) const {
  for (const Pick& pick : picks) offers[pick.offer].is_taken |= !pick.request->admin_access;
}

DeviceChoice choose_devices(const ClaimsToAllocate& claims, const DeviceOffers& offers, bool is_live) {
  return DeviceSearch(claims, offers, is_live).run();
}

bool take_as_resources(const Resources& requested, DeviceOffers& offers) {
  for (const auto& [resource, amount] : requested.scalars) {
    int64_t left = amount;
    bool is_claimed = false;
    for (DeviceOffer& offer : offers) {
      if (offer.set->resource != resource) continue;
      is_claimed = is_claimed || offer.is_taken;
      if (left > 0 && !std::exchange(offer.is_taken, true)) --left;
    }
    // Without claims, time-sliced cards may serve more requests than there are cards.
    if (left > 0 && is_claimed) return false;
  }
  return true;
}

}  // namespace stowage
