#pragma once

#include "cli/command_line.h"
#include "cli/flag_set.h"

// The flags that several commands have. Each fills in the request, which must outlive the set.
namespace stowage::cli {

void add_file_flag(FlagSet& flags, CommandLine& request);
void add_length_flag(FlagSet& flags, CommandLine& request, const std::string& description);
// --seed, --now, --autoscale and Cluster Autoscaler's.
void add_input_flags(FlagSet& flags, CommandLine& request);
void add_autoscaler_flags(FlagSet& flags, CommandLine& request);
void add_format_flag(FlagSet& flags, CommandLine& request, std::initializer_list<OutputFormat> formats);
// -n, for a command in which it only gives manifests their namespace.
void add_namespace_flag(FlagSet& flags, CommandLine& request);
// -n and -l, each with its description.
void add_filter_flags(FlagSet& flags, CommandLine& request, const std::string& of_namespace,
                      const std::string& of_selector);
void add_kubeconfig_flag(FlagSet& flags, CommandLine& request, const std::string& description);
// --kubeconfig and --context, for a cluster that is read as kubectl would.
void add_cluster_flags(FlagSet& flags, CommandLine& request, const std::string& description);

// As a shell takes it.
std::string shell_word(const std::string& word);

// For a command that takes none.
void refuse_words(const std::vector<std::string>& words);
void refuse_words_for_cluster(const std::vector<std::string>& words, CommandLine& request);
// As a plugin of kubectl, a request without any gets the current cluster.
void require_files(CommandLine& request, std::string_view command);

}  // namespace stowage::cli
