#pragma once

#include <boost/json/object.hpp>

namespace stowage::apimachinery::schema {

// The defaults that a pod and a pod template share. Also drops the empty values that the API server does not keep,
// so that a manifest and its dump compare equal.
void default_pod_spec(boost::json::object& spec);
// For the `template` of a workload's spec.
void default_pod_template(boost::json::object& parent);
void default_claim_spec(boost::json::object& spec);
// For the sources that a pod's volume and a PersistentVolume share.
void default_volume_source(boost::json::object& holder);

// For fields that Go cannot tell from absent when they are zero.
void fill_if_zero(boost::json::object& parent, std::string_view key, int value);

}  // namespace stowage::apimachinery::schema
