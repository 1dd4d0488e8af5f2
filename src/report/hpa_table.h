#pragma once

#include "report/kubectl_tables.h"

// The API server's table for HorizontalPodAutoscalers.
namespace stowage {

std::span<const TableColumn> hpa_columns();
std::vector<std::string> hpa_row(const Cluster& cluster, const HorizontalPodAutoscaler& hpa);

}  // namespace stowage
