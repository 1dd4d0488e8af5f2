#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "base/json_fields.h"
#include "yamljson/document.h"
#include "yamljson/json_reader.h"
#include "yamljson/plain_text.h"
#include "yamljson/similar_pods.h"
#include "yamljson/yaml_reader.h"

namespace stowage::yamljson {
namespace {

namespace fs = std::filesystem;

void read_input(const std::function<std::shared_ptr<InputText>()>& open, const std::string& file,
                Diagnostics& diagnostics, const DocumentSink& sink, const SimilarPodSink& siblings) {
  std::shared_ptr<InputText> input;
  try {
    input = open();
  } catch (const std::runtime_error& error) {
    return diagnostics.error({.file = file,
                              .message = error.what(),
                              .fix = "-f takes a YAML or JSON file, a folder of them, or - for the standard input"});
  }
  ObjectStream stream(file, diagnostics, sink, siblings);
  const size_t warnings = tool_warnings_size(input->view());
  if (warnings > 0) stream.note(1, "the warnings of kubectl or Helm at the top are skipped");
  try {
    size_t rest = read_json_values(input, warnings, stream);
    // YAML needs the indentation of its first line.
    while (rest > 0 && rest < input->view().size() && input->view()[rest - 1] == ' ') --rest;
    read_yaml_documents(*input, rest, stream);
  } catch (const ObjectStream::Stop&) {
    return;
  }
}

void read_input_file(const std::string& path, Diagnostics& diagnostics, const DocumentSink& sink,
                     const SimilarPodSink& siblings) {
  read_input([&] { return InputText::open(path); }, path == "-" ? "stdin" : path, diagnostics, sink, siblings);
}

// Hidden entries are left out: .git and .github hold YAML that is not for a cluster.
std::vector<fs::path> input_files_under(const std::string& folder) {
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    const std::string extension = absl::AsciiStrToLower(entry->path().extension().string());
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if ((extension == ".yaml" || extension == ".yml" || extension == ".json") && !entry->is_directory()) {
      files.push_back(entry->path());
    }
  }
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace

Diagnostic Document::diagnostic(std::string field, std::string message, std::string fix) const {
  std::string object(fields::text(body, "kind"));
  const std::string_view space = fields::metadata_text(body, "namespace");
  const std::string_view name = fields::metadata_text(body, "name");
  if (!name.empty())
    object += fmt::format("{}{}{}{}", object.empty() ? "" : " ", space, space.empty() ? "" : "/", name);
  const int line = lines ? lines->line_of(field) : 0;
  return {file, line, std::move(object), std::move(field), std::move(message), std::move(fix)};
}

void read_documents(const std::string& path, Diagnostics& diagnostics, const DocumentSink& sink,
                    const SimilarPodSink& siblings) {
  std::error_code ignored;
  if (path == "-" || !fs::is_directory(path, ignored)) return read_input_file(path, diagnostics, sink, siblings);
  std::vector<fs::path> files;
  try {
    files = input_files_under(path);
  } catch (const fs::filesystem_error& error) {
    return diagnostics.error({.file = path, .message = "cannot be read: " + error.code().message()});
  }
  if (files.empty()) {
    diagnostics.error({.file = path,
                       .message = "this folder holds no .yaml, .yml or .json file",
                       .fix = "name the folder of your manifests, or give a file of any name with -f"});
  }
  for (const fs::path& file : files) read_input_file(file.string(), diagnostics, sink, siblings);
}

void read_text(std::string_view text, const std::string& file, Diagnostics& diagnostics, const DocumentSink& sink,
               const SimilarPodSink& siblings) {
  read_input([&] { return InputText::copy_of(text); }, file, diagnostics, sink, siblings);
}

void read_documents(const std::string& path, Diagnostics& diagnostics, const DocumentSink& sink) {
  read_documents(path, diagnostics, sink, {});
}

void read_text(std::string_view text, const std::string& file, Diagnostics& diagnostics, const DocumentSink& sink) {
  read_text(text, file, diagnostics, sink, {});
}

}  // namespace stowage::yamljson
