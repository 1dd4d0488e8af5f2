#pragma once

#include <boost/json/object.hpp>

#include "sim/simulation.h"

// The simulation's state that no object shows, which is saved beside the objects. The functions that read it throw
// std::exception for anything that their counterpart would not write.
namespace stowage::apiserver {

// The cloud's launches, failures and stock-outs, the stopped nodes and the drains.
boost::json::object machines_state(sim::Simulation& simulation);
void resume_machines(const boost::json::object& state, sim::Simulation& simulation);

boost::json::object loads_state(const Cluster& cluster);
void resume_loads(const boost::json::object& state, Cluster& cluster);

// The usage that the VerticalPodAutoscalers have measured.
json::object usage_state(const Cluster& cluster);
void resume_usage(const json::object& state, Cluster& cluster);

// A pool may take its shape from its nodes. These stand in, while the cluster is loaded, for the nodes of each such
// group that has none left.
boost::json::array sample_nodes(const Cluster& cluster);
void remove_sample_nodes(const boost::json::array& samples, Cluster& cluster);

}  // namespace stowage::apiserver
