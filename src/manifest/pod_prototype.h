#pragma once

#include <optional>
#include <span>
#include <vector>

#include "codec/decode/canonical.h"
#include "manifest/partial_dump.h"
#include "yamljson/document.h"
#include "yamljson/text_template.h"

namespace stowage::manifest {

// A dumped pod that was loaded without a complaint, from which similar pods are made. It takes only the differences
// that no check or default depends on, so a similar pod is exactly what parsing, checking and decoding it would give.
class PodPrototype {
 public:
  // `text_template` was cut from the pod's text, and must outlive the prototype.
  PodPrototype(StagedPod pod, const yamljson::TextTemplate& text_template);

  // Nothing if some difference needs the full treatment.
  std::optional<StagedPod> similar_pod(std::span<const yamljson::TextTemplate::Filling> fillings);
  // The last similar pod, with the prototype's volumes.
  const yamljson::Document& document() const { return document_; }

 private:
  enum class Role : uint8_t {
    kUnknown,  // no similar pod has differed there yet
    kFixed,
    kDropped,
    kKept,  // only in the pod's origin, and in what is read from its status and annotations
    kName,
    kUid,
    kCreated,
    kLabel,
    kNode,
    kPin,
    kToken,
    kClaim,
  };
  struct Slot {
    Role role = Role::kUnknown;
    bool is_time = false;
    json::value* value = nullptr;  // in the document
    Symbol key;                    // of a label; the volume of a claim
    codec::TextEdit in_origin;
  };

  static Role role_of(std::string_view path);
  const Slot& slot_of(size_t blank);
  // False if the pod does not hold the blank's text where its role says.
  bool locate(const yamljson::TextTemplate::Blank& blank, Slot& slot);
  bool locate_in_origin(std::string_view path, std::string_view text, Slot& slot) const;
  bool fill_document(std::span<const yamljson::TextTemplate::Filling> fillings);
  bool has_own_volumes(const codec::DecodedPod& pod, size_t claims, size_t tokens) const;

  StagedPod pod_;
  const yamljson::TextTemplate& text_template_;
  yamljson::Document document_;
  Symbol origin_text_;
  std::optional<yamljson::TextTemplate> origin_;
  std::string token_;          // the name of its token volume
  size_t token_mentions_ = 0;  // of any such name, in its spec
  std::vector<Slot> slots_;    // by blank
  std::vector<size_t> filled_;
  std::vector<codec::TextEdit> edits_;
};

}  // namespace stowage::manifest
