#include "manifest/pod_prototype.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_replace.h>

#include <charconv>

#include "codec/decode/field_readers.h"
#include "codec/decode/pod.h"

namespace stowage::manifest {
namespace {

constexpr std::string_view kTokenPrefix = "kube-api-access";
constexpr std::string_view kLabelsPath = "/metadata/labels/";

// In the pattern, # stands for an index.
bool path_is(std::string_view path, std::string_view pattern) {
  while (!path.empty() && !pattern.empty()) {
    const std::string_view part = strings::take_until(path, '/');
    const std::string_view wanted = strings::take_until(pattern, '/');
    if (wanted != part && wanted != "#") return false;
  }
  return path.empty() && pattern.empty();
}

// The others decide which parts of the status are read, or are quantities.
bool is_free_in_status(std::string_view path) {
  constexpr std::string_view kDeciding[] = {"phase", "type", "status", "reason", "resize"};
  return !absl::c_linear_search(kDeciding, path.substr(path.rfind('/') + 1)) &&
         !strings::contains(path, "/resources") && !strings::contains(path, "Resource");
}

void set_scalar(json::value& value, std::string_view text) {
  if (value.is_string()) {
    value.get_string().assign(text);
  } else {
    std::from_chars(text.data(), text.data() + text.size(), value.get_int64());
  }
}

bool is_claim_of(const Volume& volume, std::string_view claim, std::string_view pod) {
  const std::string_view name = volume.name.view();
  return claim.size() == name.size() + 1 + pod.size() && claim.starts_with(name) && claim[name.size()] == '-' &&
         claim.ends_with(pod);
}

}  // namespace

PodPrototype::PodPrototype(StagedPod pod, const yamljson::TextTemplate& text_template)
    : pod_(std::move(pod)),
      text_template_(text_template),
      document_{codec::restore_pod(pod_.decoded.pod, pod_.decoded.shape,
                                   codec::parse_raw(pod_.decoded.shape.spec->source, yamljson::document_storage(16384)),
                                   yamljson::document_storage(32768))},
      origin_text_(pod_.decoded.pod.origin->source.view()),
      slots_(text_template.blanks().size()) {
  const json::value origin = codec::parse_raw(pod_.decoded.pod.origin->source, yamljson::document_storage(16384));
  origin_ = yamljson::TextTemplate::cut(origin_text_.view(), yamljson::json_scalars(origin_text_.view()), origin);
  token_ = fields::text(fields::child(origin.get_object(), "spec"), "token");
  const std::string_view spec = pod_.decoded.shape.spec->source.view();
  for (size_t at = 0; (at = spec.find(kTokenPrefix, at)) != std::string_view::npos; ++at) ++token_mentions_;
}

PodPrototype::Role PodPrototype::role_of(std::string_view path) {
  static constexpr std::pair<std::string_view, Role> kRoles[] = {
      {"/metadata/name", Role::kName},
      {"/metadata/uid", Role::kUid},
      {"/metadata/creationTimestamp", Role::kCreated},
      {"/metadata/resourceVersion", Role::kKept},
      {"/spec/hostname", Role::kKept},
      {"/spec/nodeName", Role::kNode},
      {"/spec/volumes/#/name", Role::kToken},
      {"/spec/containers/#/volumeMounts/#/name", Role::kToken},
      {"/spec/initContainers/#/volumeMounts/#/name", Role::kToken},
      {"/spec/volumes/#/persistentVolumeClaim/claimName", Role::kClaim},
      {"/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms/0/matchFields/0/"
       "values/0",
       Role::kPin},
  };
  if (path.starts_with("/status/")) return is_free_in_status(path) ? Role::kKept : Role::kFixed;
  if (path.starts_with("/metadata/annotations/")) return Role::kKept;
  if (path.starts_with("/metadata/managedFields/")) return Role::kDropped;
  if (path.starts_with(kLabelsPath)) return Role::kLabel;
  for (const auto& [pattern, role] : kRoles) {
    if (path_is(path, pattern)) return role;
  }
  return Role::kFixed;
}

const PodPrototype::Slot& PodPrototype::slot_of(size_t blank) {
  Slot& slot = slots_[blank];
  if (slot.role == Role::kUnknown) {
    slot.role = role_of(text_template_.blanks()[blank].path);
    if (slot.role != Role::kFixed && !locate(text_template_.blanks()[blank], slot)) slot.role = Role::kFixed;
  }
  return slot;
}

bool PodPrototype::locate(const yamljson::TextTemplate::Blank& blank, Slot& slot) {
  const std::string_view text = text_template_.text_of(blank);
  const std::vector<Volume>& claims = pod_.decoded.shape.own_claims;
  if (slot.role == Role::kDropped) return true;
  if (slot.role == Role::kToken) return text == token_ && locate_in_origin("/spec/token", text, slot);
  if (slot.role == Role::kClaim) {
    const auto claim = absl::c_find_if(claims, [&](const Volume& own) { return own.source == text; });
    if (claim != claims.end()) slot.key = claim->name;
    return claim != claims.end();
  }
  if (slot.role == Role::kPin && pod_.decoded.pod.pinned_node.empty()) return false;
  if (slot.role == Role::kKept && !locate_in_origin(blank.path, text, slot)) return false;
  if (slot.role == Role::kLabel) {
    slot.key = Symbol(absl::StrReplaceAll(blank.path.substr(kLabelsPath.size()), {{"~1", "/"}, {"~0", "~"}}));
  }

  const std::string_view path = blank.path;
  const size_t inner = path.find('/', 1);
  json::value* top = fields::find(document_.body, path.substr(1, inner - 1));
  json::error_code error;
  slot.value = top != nullptr ? top->find_pointer(path.substr(inner), error) : nullptr;
  if (slot.value == nullptr) return false;
  slot.is_time = parse_instant(text).has_value();
  // Nine digits fit any whole number of the schema, but not every one is free to change.
  if (blank.style == yamljson::TextTemplate::Style::kDigits)
    return slot.value->is_int64() && path.ends_with("/restartCount");
  return fields::text(*slot.value) == text;
}

bool PodPrototype::locate_in_origin(std::string_view path, std::string_view text, Slot& slot) const {
  if (!origin_) return false;
  const auto found =
      absl::c_find_if(origin_->blanks(), [&](const yamljson::TextTemplate::Blank& at) { return at.path == path; });
  if (found == origin_->blanks().end() || origin_->text_of(*found) != text) return false;
  slot.in_origin = {found->begin, found->size};
  return true;
}

bool PodPrototype::fill_document(std::span<const yamljson::TextTemplate::Filling> fillings) {
  for (const yamljson::TextTemplate::Filling& filling : fillings) {
    const Slot& slot = slot_of(filling.blank);
    if (slot.role == Role::kFixed || (slot.is_time && !parse_instant(filling.text))) return false;
  }
  // A value that the last pod changed, and this one does not, goes back to the prototype's.
  auto again = fillings.begin();
  for (const size_t blank : filled_) {
    while (again != fillings.end() && again->blank < blank) ++again;
    if (again != fillings.end() && again->blank == blank) continue;
    set_scalar(*slots_[blank].value, text_template_.text_of(text_template_.blanks()[blank]));
  }
  filled_.clear();
  for (const yamljson::TextTemplate::Filling& filling : fillings) {
    if (slots_[filling.blank].value == nullptr) continue;
    set_scalar(*slots_[filling.blank].value, filling.text);
    filled_.push_back(filling.blank);
  }
  return true;
}

// True if its token volume and its claims are named as the prototype's are, so that the two share a spec.
bool PodPrototype::has_own_volumes(const codec::DecodedPod& pod, size_t claims, size_t tokens) const {
  if (tokens != 0 && tokens != token_mentions_) return false;
  if (pod_.owner.kind != "StatefulSet") return true;
  const auto is_own = [&](const Volume& volume) { return is_claim_of(volume, volume.source.view(), pod.pod.name); };
  return claims == pod.shape.own_claims.size() && absl::c_all_of(pod.shape.own_claims, is_own) &&
         absl::c_none_of(pod.shape.spec->volumes, is_own);
}

std::optional<StagedPod> PodPrototype::similar_pod(std::span<const yamljson::TextTemplate::Filling> fillings) {
  if (!fill_document(fillings)) return std::nullopt;
  StagedPod staged = pod_;
  Pod& pod = staged.decoded.pod;
  PodTemplate& shape = staged.decoded.shape;
  const json::object& metadata = fields::child(document_.body, "metadata");
  std::string_view token;
  size_t tokens = 0;
  size_t claims = 0;
  edits_.clear();
  for (const auto& [blank, text] : fillings) {
    const Slot& slot = slots_[blank];
    if (slot.role == Role::kKept || (slot.role == Role::kToken && tokens == 0)) {
      edits_.push_back({slot.in_origin.begin, slot.in_origin.size, text});
    }
    if (slot.role == Role::kName) pod.name = text;
    if (slot.role == Role::kCreated) pod.created = codec::read::instant(metadata, "creationTimestamp");
    if (slot.role == Role::kLabel) shape.labels.set(slot.key, Symbol(text));
    if (slot.role == Role::kNode) pod.node_name = Symbol(text);
    if (slot.role == Role::kPin) pod.pinned_node = Symbol(text);
    if (slot.role == Role::kToken) {
      if (tokens++ == 0) token = text;
      if (text != token || !text.starts_with(kTokenPrefix) || text == kTokenPrefix) return std::nullopt;
    }
    if (slot.role == Role::kClaim) {
      if (claims == shape.own_claims.size() || shape.own_claims[claims].name != slot.key) return std::nullopt;
      shape.own_claims[claims++].source = Symbol(text);
    }
  }
  if (!has_own_volumes(staged.decoded, claims, tokens)) return std::nullopt;
  pod.ordinal = codec::pod_ordinal(staged.owner.kind, pod.name, fields::child(metadata, "annotations"));
  codec::decode_pod_status(fields::child(document_.body, "status"), pod);
  pod.origin = std::make_shared<const PodOrigin>(
      PodOrigin{std::string(fields::text(metadata, "uid")), codec::edited_json(origin_text_, edits_)});
  return staged;
}

}  // namespace stowage::manifest
