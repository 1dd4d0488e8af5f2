#pragma once

#include <gtest/gtest.h>
#include <boost/json/serialize.hpp>

#include <string>
#include <vector>

#include "apimachinery/schema/schema.h"
#include "manifest/reader/documents.h"
#include "manifest/validate.h"
#include "yamljson/document.h"

namespace stowage::reading {

struct Result {
  std::vector<yamljson::Document> documents;
  Diagnostics diagnostics;

  // Every problem, as the user sees them.
  std::string report() const {
    std::string text;
    for (const Diagnostic& diagnostic : diagnostics.all()) text += diagnostic.str() + "\n";
    return text;
  }
  // Every document, as compact JSON.
  std::string bodies() const {
    std::string text;
    for (const yamljson::Document& document : documents) text += json::serialize(document.body);
    return text;
  }
};

inline Result read(std::string_view text) {
  Result result;
  manifest::read_text(text, "f", result.diagnostics,
                      [&](yamljson::Document& document) { result.documents.push_back(std::move(document)); });
  return result;
}

inline Result normalized(std::string_view text) {
  Result result = read(text);
  for (yamljson::Document& document : result.documents) apimachinery::schema::normalize(document, result.diagnostics);
  return result;
}

inline Result checked(std::string_view text) {
  Result result = read(text);
  for (yamljson::Document& document : result.documents) {
    if (!apimachinery::schema::normalize(document, result.diagnostics)) continue;
    apimachinery::schema::apply_defaults(document.body);
    manifest::validate(document, result.diagnostics);
  }
  return result;
}

inline json::object object(std::string_view yaml) { return read(yaml).documents.at(0).body; }

// The value at a JSON pointer as compact JSON, or "absent".
inline std::string at(const json::object& body, std::string_view pointer) {
  json::error_code error;
  const json::value root = body;
  const json::value* value = root.find_pointer(pointer, error);
  return value != nullptr ? json::serialize(*value) : "absent";
}

inline testing::AssertionResult says(const std::string& text, std::string_view part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "\"" << part << "\" is not in:\n" << text;
}

}  // namespace stowage::reading
