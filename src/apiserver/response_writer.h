#pragma once

#include <optional>

#include "apimachinery/table/table_printer.h"
#include "apiserver/request_info.h"

namespace stowage::apiserver {

// Writes objects in the form that a request accepts: whole, as the rows of a Table, or their metadata alone.
// It outlives the call.
class ResponseWriter {
 public:
  // Throws a StatusError when the request accepts no JSON.
  explicit ResponseWriter(const RequestInfo& info);
  static void require_acceptable(const http::Request& request) { form_accepted(request.accept); }

  // Writes a single object. Of the Tables of one watch, only the first defines the columns.
  void write_one(const StoredObject& stored, std::string& out);
  // A list is its opening, its items with commas between them, and "]}".
  std::string list_opening(const json::object& metadata) const;
  void write_item(const StoredObject& stored, std::string& out) const;
  // Returns the apiVersion and kind of what write_one writes.
  json::object type() const;

 private:
  enum class Form : uint8_t { kWhole, kTable, kMetadata };

  static Form form_accepted(std::string_view accept);
  std::string table_opening(const json::object& metadata, bool with_columns) const;
  void write_whole(const StoredObject& stored, std::string& out) const;

  const Cluster& cluster_;
  std::string api_version_;
  std::string kind_;
  Form form_;
  std::string row_object_;  // includeObject
  std::optional<apimachinery::TablePrinter> printer_;
  bool has_defined_columns_ = false;
};

// Answers with the object, or for the scale subresource with its Scale.
http::Response object_response(const RequestInfo& info, const StoredObject& stored, int status = 200);
http::Response list_response(const RequestInfo& info, std::vector<StoredObjectPtr> objects,
                             const json::object& metadata);

}  // namespace stowage::apiserver
