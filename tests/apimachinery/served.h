#pragma once

#include <functional>

#include "apimachinery/strategy.h"
#include "base/json_fields.h"
#include "base/random.h"
#include "manifest/reader/documents.h"
#include "yamljson/reading.h"

namespace stowage::reading {

// A custom resource that uses each feature of a schema.
inline const json::object& widget_definition() {
  static const json::object definition = object(R"(
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets, singular: widget, shortNames: [wd]}
  versions:
  - {name: v1beta1, served: true}
  - {name: v2, served: false}
  - name: v1
    served: true
    subresources: {status: {}}
    additionalPrinterColumns:
    - {name: Size, type: integer, jsonPath: .spec.size}
    - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
    - {name: Team, type: string, jsonPath: '.metadata.labels.example\.com/team'}
    - {name: Last, type: string, jsonPath: '.spec.parts[-1].name'}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
          spec:
            type: object
            required: [size]
            properties:
              size: {type: integer, maximum: 10}
              colour: {type: string, enum: [red, blue], default: red}
              parts:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, properties: {name: {type: string}}}
)");
  return definition;
}

inline const apimachinery::ApiResource& served(const json::object& body) {
  static const apimachinery::ApiResource widget = apimachinery::custom_resources(widget_definition()).at(0);
  for (const apimachinery::ApiResource& resource : apimachinery::builtin_resources()) {
    if (resource.kind == fields::text(body, "kind") && resource.api_version == fields::text(body, "apiVersion")) {
      return resource;
    }
  }
  return widget;
}

// "CODE message", or nothing if the action is not refused.
inline std::string refusal_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const apimachinery::StatusError& refusal) {
    return std::to_string(refusal.code) + " " + refusal.what();
  }
  return {};
}

inline std::vector<json::object> recorded_api_cases() {
  std::vector<json::object> cases;
  Diagnostics diagnostics;
  manifest::read_documents(STOWAGE_SOURCE_DIR "/tests/apimachinery/validation/api_cases.json", diagnostics,
                           [&](yamljson::Document& document) { cases.push_back(std::move(document.body)); });
  return cases;
}

inline void collect_values(json::value& value, std::vector<json::value*>& values) {
  if (json::object* members = value.if_object()) {
    for (json::key_value_pair& member : *members) collect_values(*values.emplace_back(&member.value()), values);
  } else if (json::array* items = value.if_array()) {
    for (json::value& item : *items) collect_values(*values.emplace_back(&item), values);
  }
}

// With one value of another type.
inline json::object misshapen(json::value changed, Random& random) {
  static const json::array shapes =
      object("a: [null, '', x, -1, 0.5, true, [], [null], [[]], {}, {a: {}}, {'': ''}]")["a"].as_array();
  std::vector<json::value*> values;
  collect_values(changed, values);
  *random.pick(values) = random.pick(shapes);
  return changed.as_object();
}

}  // namespace stowage::reading
