#include <absl/algorithm/container.h>
#include <fmt/core.h>

#include "apimachinery/schema/scalars.h"
#include "apimachinery/validation/rules.h"
#include "base/did_you_mean.h"
#include "base/strings.h"

namespace stowage::apimachinery::validation {
namespace {

bool is_huge_pages(std::string_view name) { return name.starts_with("hugepages-"); }
bool is_extended_resource(std::string_view name) {
  return strings::contains(name, '/') && !strings::contains(name, "kubernetes.io/");
}
bool can_overcommit(std::string_view name) { return !is_extended_resource(name) && !is_huge_pages(name); }

const json::value* written_amount(const FieldValidator& parent, std::string_view list, std::string_view name) {
  const json::object* amounts = fields::object(parent.object(), list);
  return amounts != nullptr ? fields::find(*amounts, name) : nullptr;
}

std::optional<Quantity> amount_in(const FieldValidator& parent, std::string_view list, std::string_view name) {
  const json::value* amount = written_amount(parent, list, name);
  return amount != nullptr ? schema::quantity_of(*amount) : std::nullopt;
}

constexpr std::string_view kStandardResources[] = {"cpu", "memory", "ephemeral-storage"};

bool is_standard_resource(std::string_view name) { return absl::c_linear_search(kStandardResources, name); }

std::string resource_name_fix(std::string_view name) {
  const std::optional<std::string_view> likely = name == "gpu" ? "nvidia.com/gpu"
                                                 : name == "mem" || name == "ram"
                                                     ? "memory"
                                                     : did_you_mean(name, kStandardResources);
  return likely ? fmt::format("did you mean \"{}\"?", *likely)
                : "use cpu, memory, ephemeral-storage, or a name with a domain such as nvidia.com/gpu";
}

void check_container_resource_names(const FieldValidator& parent, std::string_view key) {
  parent.each_value(key, [&](const json::value& /*amount*/, const schema::FieldPath& at) {
    if (is_standard_resource(at.name)) return;
    if (is_huge_pages(at.name) || strings::contains(at.name, '/')) return parent.format_at(at, at.name, kQualifiedName);
    if (parent.verbatim()) {
      parent.invalid_at(at, json::value(at.name), "must be a standard resource type or fully qualified", "");
    }
    parent.invalid_at(at, json::value(at.name), "must be a standard resource for containers",
                      resource_name_fix(at.name));
  });
}

void check_request_against_limit(const FieldValidator& resources, const json::value& written,
                                 const schema::FieldPath& at) {
  const json::value* written_limit = written_amount(resources, "limits", at.name);
  if (written_limit == nullptr) {
    if (can_overcommit(at.name)) return;
    return resources.missing("limits", "Limit must be set for non overcommitable resources",
                             fmt::format("add limits: {{{}: {}}}", at.name, fields::text(written)));
  }
  if (*written_limit == written) return;
  const Quantity request = schema::quantity_of(written).value_or(Quantity());
  const Quantity limit = schema::quantity_of(*written_limit).value_or(Quantity());
  if (!can_overcommit(at.name) && request != limit) {
    resources.invalid_at(resources.entry_or_map(at), written,
                         fmt::format("must be equal to {} limit of {}", at.name, limit.str()),
                         "give the same amount twice, or only the limit");
  } else if (request > limit) {
    resources.invalid_at(resources.entry_or_map(at), written,
                         fmt::format("must be less than or equal to {} limit of {}", at.name, limit.str()),
                         "lower the request, or raise the limit");
  }
}

void check_huge_pages(const FieldValidator& resources) {
  bool has_pages = false;
  bool has_cpu_or_memory = false;
  for (const std::string_view list : {"limits", "requests"}) {
    resources.each_value(list, [&](const json::value& /*amount*/, const schema::FieldPath& at) {
      has_pages |= is_huge_pages(at.name);
      has_cpu_or_memory |= at.name == "cpu" || at.name == "memory";
    });
  }
  if (has_pages && !has_cpu_or_memory) resources.forbidden("", "HugePages require cpu or memory", "request memory too");
}

// The most that a pod's containers ask for at one time.
Quantity aggregate_request(const FieldValidator& spec, std::string_view name) {
  const auto request_of = [&](const FieldValidator& container) {
    const FieldValidator resources = container.child("resources");
    return amount_in(resources, "requests", name).value_or(Quantity());
  };
  Quantity running;
  Quantity peak;
  spec.each("initContainers", [&](const FieldValidator& container) {
    Quantity during = running;
    during += request_of(container);
    if (container.text("restartPolicy") == "Always") running = during;
    peak = std::max(peak, during);
  });
  spec.each("containers", [&](const FieldValidator& container) { running += request_of(container); });
  return std::max(peak, running);
}

void check_limit_order(const FieldValidator& item, std::string_view lower, std::string_view upper) {
  item.each_value(lower, [&](const json::value& written, const schema::FieldPath& at) {
    const std::optional<Quantity> bound = amount_in(item, upper, at.name);
    if (!bound || !(schema::quantity_of(written).value_or(Quantity()) > *bound)) return;
    item.invalid_at(
        at, written,
        fmt::format("{} value {} is greater than {} value {}", lower, fields::text(written), upper, bound->str()),
        "keep min <= defaultRequest <= default <= max");
  });
}

}  // namespace

void check_amounts(const FieldValidator& parent, std::string_view key) {
  parent.each_value(key, [&](const json::value& written, const schema::FieldPath& at) {
    const std::string_view text = fields::text(written);
    if (schema::is_plainly_canonical(text) && (at.name == "cpu" || !text.ends_with('m'))) return;
    const Quantity amount = schema::quantity_of(written).value_or(Quantity());
    if (amount.is_negative()) {
      parent.invalid_at(at, written, "must be greater than or equal to 0", "remove the minus sign");
    } else if (!amount.is_whole() && (is_extended_resource(at.name) || at.name == "pods")) {
      parent.invalid_at(at, written, "must be an integer", "write a whole number: this resource cannot be split");
    }
  });
}

void check_node_resource_names(const FieldValidator& parent, std::string_view key) {
  parent.each_value(key, [&](const json::value& /*amount*/, const schema::FieldPath& at) {
    if (is_standard_resource(at.name) || at.name == "pods" || is_huge_pages(at.name) ||
        at.name.starts_with("attachable-volumes-") || strings::contains(at.name, '/')) {
      return;
    }
    parent.warn_at(at, "no pod can request this resource, so it has no effect", resource_name_fix(at.name));
  });
}

void check_container_resources(const FieldValidator& resources) {
  check_amounts(resources, "limits");
  check_amounts(resources, "requests");
  if (resources.admitted()) return;
  check_container_resource_names(resources, "limits");
  check_container_resource_names(resources, "requests");
  resources.each_value("requests", [&](const json::value& request, const schema::FieldPath& at) {
    check_request_against_limit(resources, request, at);
  });
  check_huge_pages(resources);
}

void check_pod_level_resources(const FieldValidator& spec) {
  const FieldValidator resources = spec.child("resources");
  if (!resources) return;
  check_container_resources(resources);
  if (spec.admitted()) return;
  for (const std::string_view list : {"limits", "requests"}) {
    resources.each_value(list, [&](const json::value& /*amount*/, const schema::FieldPath& at) {
      if (!is_huge_pages(at.name)) resources.one_of_at(at, at.name, {"cpu", "hugepages-", "memory"});
    });
  }
  resources.each_value("requests", [&](const json::value& written, const schema::FieldPath& at) {
    const Quantity needed = aggregate_request(spec, at.name);
    if (!(needed > schema::quantity_of(written).value_or(needed))) return;
    resources.invalid_at(at, written,
                         "must be greater than or equal to aggregate container requests of " + needed.str(),
                         "raise the pod's request, or lower its containers'");
  });
  spec.each("containers", [&](const FieldValidator& container) {
    const FieldValidator own = container.child("resources");
    own.each_value("limits", [&](const json::value& written, const schema::FieldPath& at) {
      const std::optional<Quantity> most = amount_in(resources, "limits", at.name);
      if (!most || !(schema::quantity_of(written).value_or(*most) > *most)) return;
      own.invalid_at(at, written, "must be less than or equal to pod limits of " + most->str(),
                     "raise the pod's limit, or lower the container's");
    });
  });
}

void check_limit_range(const FieldValidator& body) {
  static constexpr std::string_view kAscending[] = {"min", "defaultRequest", "default", "max"};
  const FieldValidator spec = body.child("spec");
  UniqueValues types;
  spec.each("limits", [&](const FieldValidator& item) {
    const std::string_view type = item.text("type");
    if (!strings::contains(type, '/')) item.require_one_of("type", {"Container", "Pod", "PersistentVolumeClaim"});
    types.add(item, "type");
    for (size_t i = 0; i < std::size(kAscending); ++i) {
      if (type == "Container" || type == "Pod") check_container_resource_names(item, kAscending[i]);
      for (size_t j = i + 1; j < std::size(kAscending); ++j) check_limit_order(item, kAscending[i], kAscending[j]);
    }
    for (const std::string_view key : {"default", "defaultRequest"}) {
      if (type != "Pod" || item.size(key) == 0) continue;
      item.forbidden(key, "may not be specified when `type` is 'Pod'", "put defaults in an item of type Container");
    }
    if (type == "PersistentVolumeClaim" && !amount_in(item, "min", "storage") && !amount_in(item, "max", "storage")) {
      item.missing("limits", "either minimum or maximum storage value is required, but neither was provided",
                   "add max: {storage: 10Gi}");
    }
    item.each_value("maxLimitRequestRatio", [&](const json::value& ratio, const schema::FieldPath& at) {
      if (!(schema::quantity_of(ratio).value_or(Quantity()) < Quantity::from_count(1))) return;
      item.invalid_at(at, ratio, fmt::format("ratio {} is less than 1", fields::text(ratio)), "write 1 or more");
    });
  });
}

}  // namespace stowage::apimachinery::validation
