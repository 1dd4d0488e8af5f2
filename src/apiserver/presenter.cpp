#include "apiserver/presenter.h"

#include <boost/json/serialize.hpp>

#include "apiserver/scale.h"
#include "base/format.h"
#include "codec/decode/canonical.h"
#include "codec/schema/fields.h"

namespace stowage::api {
namespace {

constexpr std::string_view kMetadataOpening =
    R"({"kind":"PartialObjectMetadata","apiVersion":"meta.k8s.io/v1","metadata":)";

void write_metadata(const Entry& entry, std::string& out) {
  out.append(kMetadataOpening).append(entry.metadata_text()).append("}");
}

const ApiResource& shown_by(const Call& call) { return call.subresource == "scale" ? scale_resource() : call.resource; }

class ListStream final : public net::BodyStream {
 public:
  ListStream(Presenter presenter, std::vector<EntryPtr> entries)
      : presenter_(std::move(presenter)), entries_(std::move(entries)) {}

  State next(std::string& out) override {
    for (; sent_ < entries_.size() && out.size() < net::kPieceBytes; ++sent_) {
      if (sent_ > 0) out += ',';
      presenter_.write_item(*entries_[sent_], out);
    }
    if (sent_ < entries_.size()) return State::kOpen;
    out += "]}\n";
    return State::kEnded;
  }

 private:
  Presenter presenter_;
  std::vector<EntryPtr> entries_;
  size_t sent_ = 0;
};

}  // namespace

Presenter::Presenter(const Call& call)
    : cluster_(call.backend.cluster),
      api_version_(shown_by(call).api_version),
      kind_(shown_by(call).kind),
      form_(form_accepted(call.http.accept)),
      row_object_(call.url.option("includeObject")) {
  if (form_ != Form::kTable) return;
  if (call.subresource == "scale") {
    printer_.emplace(kind_);
  } else {
    printer_.emplace(stored_resource(call.resource));
  }
}

Presenter::Form Presenter::form_accepted(std::string_view accept) {
  if (accept.empty()) return Form::kWhole;
  while (!accept.empty()) {
    std::string_view parameters = take_until(accept, ',');
    std::string_view type = take_until(parameters, ';');
    while (type.starts_with(' ')) type.remove_prefix(1);
    if (type != "application/json" && type != "application/*" && type != "*/*") continue;
    if (parameters.find("as=") == std::string_view::npos) return Form::kWhole;
    if (parameters.find("v=v1beta1") != std::string_view::npos) continue;
    if (parameters.find("as=Table") != std::string_view::npos) return Form::kTable;
    if (parameters.find("as=PartialObjectMetadata") != std::string_view::npos) return Form::kMetadata;
  }
  throw Refusal(406, "NotAcceptable", "only the following media types are accepted: application/json");
}

json::object Presenter::type() const {
  if (form_ == Form::kWhole) return {{"kind", kind_}, {"apiVersion", api_version_}};
  return {{"kind", form_ == Form::kTable ? "Table" : "PartialObjectMetadata"}, {"apiVersion", "meta.k8s.io/v1"}};
}

std::string Presenter::table_opening(const json::object& metadata, bool with_columns) const {
  return fmt::format(R"({{"kind":"Table","apiVersion":"meta.k8s.io/v1","metadata":{},"columnDefinitions":{},"rows":[)",
                     json::serialize(metadata),
                     with_columns && printer_ ? json::serialize(printer_->column_definitions()) : "null");
}

std::string Presenter::list_opening(const json::object& metadata) const {
  if (form_ == Form::kTable) return table_opening(metadata, true);
  json::object list = type();
  list["kind"] = fmt::format("{}List", fields::text(list, "kind"));
  list["metadata"] = metadata;
  std::string text = json::serialize(list);
  text.back() = ',';
  return text + R"("items":[)";
}

void Presenter::write_whole(const Entry& entry, std::string& out) const {
  if (entry.api_version == api_version_) {
    out += entry.text;
    return;
  }
  json::object body = entry.parse();
  wire::convert(body, api_version_);
  out += canonical_text(body);
}

void Presenter::write_item(const Entry& entry, std::string& out) const {
  if (form_ == Form::kWhole) return write_whole(entry, out);
  if (!printer_) return write_metadata(entry, out);
  out.append(R"({"cells":)")
      .append(json::serialize(printer_->cells(entry.glance(), cluster_.now())))
      .append(R"(,"object":)");
  if (row_object_ == "Object") {
    write_whole(entry, out);
  } else if (row_object_ == "None") {
    out += "null";
  } else {
    write_metadata(entry, out);
  }
  out += '}';
}

void Presenter::write_one(const Entry& entry, std::string& out) {
  if (form_ != Form::kTable) return write_item(entry, out);
  out +=
      table_opening({{"resourceVersion", std::to_string(entry.version)}}, !std::exchange(has_defined_columns_, true));
  write_item(entry, out);
  out += "]}";
}

net::Response object_response(const Call& call, const Entry& entry, int status) {
  net::Response response{status};
  if (call.subresource == "scale") {
    Presenter(call).write_one(make_entry(scale_of(entry.parse(), call.resource), entry.version), response.body);
  } else {
    Presenter(call).write_one(entry, response.body);
  }
  response.body += '\n';
  return response;
}

net::Response list_response(const Call& call, std::vector<EntryPtr> entries, const json::object& metadata) {
  Presenter presenter(call);
  net::Response response{200, presenter.list_opening(metadata)};
  response.rest = std::make_unique<ListStream>(std::move(presenter), std::move(entries));
  if (response.rest->next(response.body) == net::BodyStream::State::kEnded) response.rest.reset();
  return response;
}

}  // namespace stowage::api
