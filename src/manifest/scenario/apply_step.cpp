#include "manifest/scenario/apply_step.h"

#include <filesystem>

#include "apimachinery/schema/schema.h"
#include "base/format.h"
#include "base/json_fields.h"
#include "manifest/admit_loaded.h"
#include "manifest/reader/documents.h"
#include "manifest/validate.h"

namespace stowage::manifest {
namespace {

// The lines of an object that is written inside a Scenario.
class InlineLines final : public yamljson::SourceMap {
 public:
  InlineLines(std::shared_ptr<const yamljson::SourceMap> outer, std::string path)
      : outer_(std::move(outer)), path_(std::move(path)) {}

  int line_of(std::string_view field) const override {
    return outer_ ? outer_->line_of(field.empty() ? path_ : fmt::format("{}.{}", path_, field)) : 0;
  }

 private:
  std::shared_ptr<const yamljson::SourceMap> outer_;
  std::string path_;
};

void read_applied(const StepFields& step, const json::value& source, const std::string& key,
                  const yamljson::DocumentSink& sink) {
  const yamljson::Document& scenario = step.scenario();
  if (source.is_object()) {
    json::value copy = source;
    ObjectStream(scenario.file, step.diagnostics(), sink)
        .add(copy, std::make_shared<InlineLines>(scenario.lines, step.path_to(key)));
    return;
  }
  if (fields::text(source).empty()) {
    return step.error(key, "must be a path or an object", "write it as `apply: pdb.yaml`");
  }
  const std::filesystem::path path = std::filesystem::path(scenario.file).parent_path() / fields::text(source);
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored)) return read_documents(path.string(), step.diagnostics(), sink);
  step.error(key, fmt::format("there is no file {}", path.string()), "a path starts from the Scenario's own folder");
}

void check_applied(yamljson::Document document, Diagnostics& diagnostics) {
  const std::string_view kind = fields::text(document.body, "kind");
  if (kind == "Scenario" || kind == "KubeSchedulerConfiguration") {
    return diagnostics.error(document.diagnostic("kind", "cannot be applied by a step", "give its file with -f"));
  }
  if (!apimachinery::schema::normalize(document, diagnostics)) return;
  apimachinery::schema::apply_defaults(document.body);
  validate(document, diagnostics);
}

std::string applied_names(const step::Apply& apply) {
  if (apply.documents.empty()) return "nothing";
  const json::object& first = apply.documents.front()->body;
  const std::string name =
      fmt::format("{}/{}", typed_kind(fields::text(first, "kind")), fields::metadata_text(first, "name"));
  return apply.documents.size() == 1 ? name : fmt::format("{} and {} more", name, apply.documents.size() - 1);
}

}  // namespace

Step decode_apply_step(const StepFields& step) {
  step::Apply apply;
  const std::string_view ns = step.text("namespace", "default");
  const yamljson::DocumentSink keep = [&](yamljson::Document& document) {
    if (warn_if_kustomization(document, step.diagnostics())) return;
    if (!ns.empty()) fields::fill(fields::ensure(document.body, "metadata"), "namespace", ns);
    check_applied(document, step.diagnostics());
    const std::string_view kind = fields::text(document.body, "kind");
    apply.brings_nodes = apply.brings_nodes || kind == "Node" || kind == "NodePool" || kind == "ClusterConfig";
    apply.documents.push_back(std::make_shared<const yamljson::Document>(std::move(document)));
  };
  const auto read = [&](const json::value& one, const std::string& key) {
    const size_t before = apply.documents.size() + step.diagnostics().error_count();
    read_applied(step, one, key, keep);
    if (apply.documents.size() + step.diagnostics().error_count() > before) return;
    step.warn(key, fmt::format("there is no object in {}", one.is_string() ? fields::text(one) : "it"),
              "write one, or remove it from the step");
  };
  const json::value& source = *step.find("apply");
  if (const json::array* list = source.if_array()) {
    if (list->empty()) step.warn("apply", "there is no object in it", "write one, or remove the step");
    for (size_t i = 0; i < list->size(); ++i) read((*list)[i], fmt::format("apply[{}]", i));
  } else {
    read(source, "apply");
  }
  std::string text = "apply " + (source.is_string() ? std::string(fields::text(source)) : applied_names(apply));
  return {std::move(apply), std::move(text)};
}

}  // namespace stowage::manifest
