#include "apiserver/response_writer.h"

#include <boost/json/serialize.hpp>

#include "apiserver/scale.h"
#include "base/format.h"
#include "base/json_fields.h"
#include "base/strings.h"
#include "codec/decode/canonical.h"

namespace stowage::apiserver {
namespace {

constexpr std::string_view kMetadataOpening =
    R"({"kind":"PartialObjectMetadata","apiVersion":"meta.k8s.io/v1","metadata":)";

void write_metadata(const StoredObject& stored, std::string& out) {
  out.append(kMetadataOpening).append(stored.metadata_text()).append("}");
}

const ApiResource& shown_by(const RequestInfo& info) {
  return info.subresource == "scale" ? scale_resource() : info.resource;
}

class ListStream final : public http::BodyStream {
 public:
  ListStream(ResponseWriter response_writer, std::vector<StoredObjectPtr> objects)
      : response_writer_(std::move(response_writer)), objects_(std::move(objects)) {}

  State next(std::string& out) override {
    for (; sent_ < objects_.size() && out.size() < http::kPieceBytes; ++sent_) {
      if (sent_ > 0) out += ',';
      response_writer_.write_item(*objects_[sent_], out);
    }
    if (sent_ < objects_.size()) return State::kOpen;
    out += "]}\n";
    return State::kEnded;
  }

 private:
  ResponseWriter response_writer_;
  std::vector<StoredObjectPtr> objects_;
  size_t sent_ = 0;
};

}  // namespace

ResponseWriter::ResponseWriter(const RequestInfo& info)
    : cluster_(info.backend.cluster),
      api_version_(shown_by(info).api_version),
      kind_(shown_by(info).kind),
      form_(form_accepted(info.http.accept)),
      row_object_(info.url.option("includeObject")) {
  if (form_ != Form::kTable) return;
  if (info.subresource == "scale") {
    printer_.emplace(kind_);
  } else {
    printer_.emplace(stored_resource(info.resource));
  }
}

ResponseWriter::Form ResponseWriter::form_accepted(std::string_view accept) {
  if (accept.empty()) return Form::kWhole;
  while (!accept.empty()) {
    std::string_view parameters = strings::take_until(accept, ',');
    std::string_view type = strings::take_until(parameters, ';');
    while (type.starts_with(' ')) type.remove_prefix(1);
    if (type != "application/json" && type != "application/*" && type != "*/*") continue;
    if (parameters.find("as=") == std::string_view::npos) return Form::kWhole;
    if (parameters.find("v=v1beta1") != std::string_view::npos) continue;
    if (parameters.find("as=Table") != std::string_view::npos) return Form::kTable;
    if (parameters.find("as=PartialObjectMetadata") != std::string_view::npos) return Form::kMetadata;
  }
  throw StatusError(406, "NotAcceptable", "only the following media types are accepted: application/json");
}

json::object ResponseWriter::type() const {
  if (form_ == Form::kWhole) return {{"kind", kind_}, {"apiVersion", api_version_}};
  return {{"kind", form_ == Form::kTable ? "Table" : "PartialObjectMetadata"}, {"apiVersion", "meta.k8s.io/v1"}};
}

std::string ResponseWriter::table_opening(const json::object& metadata, bool with_columns) const {
  return fmt::format(R"({{"kind":"Table","apiVersion":"meta.k8s.io/v1","metadata":{},"columnDefinitions":{},"rows":[)",
                     json::serialize(metadata),
                     with_columns && printer_ ? json::serialize(printer_->column_definitions()) : "null");
}

std::string ResponseWriter::list_opening(const json::object& metadata) const {
  if (form_ == Form::kTable) return table_opening(metadata, true);
  json::object list = type();
  list["kind"] = fmt::format("{}List", fields::text(list, "kind"));
  list["metadata"] = metadata;
  std::string text = json::serialize(list);
  text.back() = ',';
  return text + R"("items":[)";
}

void ResponseWriter::write_whole(const StoredObject& stored, std::string& out) const {
  if (stored.api_version == api_version_) {
    out += stored.text;
    return;
  }
  json::object body = stored.parse();
  apimachinery::convert(body, api_version_);
  out += codec::canonical_text(body);
}

void ResponseWriter::write_item(const StoredObject& stored, std::string& out) const {
  if (form_ == Form::kWhole) return write_whole(stored, out);
  if (!printer_) return write_metadata(stored, out);
  out.append(R"({"cells":)")
      .append(json::serialize(printer_->cells(stored.parse_without_managed_fields(), cluster_.now())))
      .append(R"(,"object":)");
  if (row_object_ == "Object") {
    write_whole(stored, out);
  } else if (row_object_ == "None") {
    out += "null";
  } else {
    write_metadata(stored, out);
  }
  out += '}';
}

void ResponseWriter::write_one(const StoredObject& stored, std::string& out) {
  if (form_ != Form::kTable) return write_item(stored, out);
  out +=
      table_opening({{"resourceVersion", std::to_string(stored.version)}}, !std::exchange(has_defined_columns_, true));
  write_item(stored, out);
  out += "]}";
}

http::Response object_response(const RequestInfo& info, const StoredObject& stored, int status) {
  http::Response response{status};
  if (info.subresource == "scale") {
    ResponseWriter(info).write_one(make_stored_object(scale_of(stored.parse(), info.resource), stored.version),
                                   response.body);
  } else {
    ResponseWriter(info).write_one(stored, response.body);
  }
  response.body += '\n';
  return response;
}

http::Response list_response(const RequestInfo& info, std::vector<StoredObjectPtr> objects,
                             const json::object& metadata) {
  ResponseWriter response_writer(info);
  http::Response response{200, response_writer.list_opening(metadata)};
  response.rest = std::make_unique<ListStream>(std::move(response_writer), std::move(objects));
  if (response.rest->next(response.body) == http::BodyStream::State::kEnded) response.rest.reset();
  return response;
}

}  // namespace stowage::apiserver
