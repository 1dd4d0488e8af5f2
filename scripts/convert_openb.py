#!/usr/bin/env python3
"""Turns Alibaba's "openb" GPU cluster trace into a List of Nodes and Pods, on standard output.

    convert_openb.py openb_node_list_all_node.csv openb_pod_list_default.csv | stowage simulate -f -

All pods are submitted together, in the trace's order, and never finish. A pod that shares a GPU in the trace asks
for a whole one here, as Kubernetes has no fractions of a card.
"""
import csv
import json
import sys
from typing import Any

GPU = 'nvidia.com/gpu'
GPU_MODEL = 'nvidia.com/gpu.product'
Row = dict[str, str]


def amounts(row: Row, gpus: str) -> dict[str, str]:
    return {'cpu': f'{row["cpu_milli"]}m', 'memory': f'{row["memory_mib"]}Mi', **({GPU: gpus} if int(gpus) else {})}


def node(row: Row) -> dict[str, Any]:
    labels = {'kubernetes.io/hostname': row['sn'], **({GPU_MODEL: row['model']} if row['model'] else {})}
    return {'apiVersion': 'v1', 'kind': 'Node', 'metadata': {'name': row['sn'], 'labels': labels},
            'status': {'capacity': {**amounts(row, row['gpu']), 'pods': '110'}}}


def pod(row: Row) -> dict[str, Any]:
    requests = amounts(row, row['num_gpu'])
    resources = {'requests': requests, **({'limits': {GPU: requests[GPU]}} if GPU in requests else {})}
    spec: dict[str, Any] = {'containers': [{'name': 'main', 'image': 'openb', 'resources': resources}]}
    if row['gpu_spec']:
        term = {'matchExpressions': [{'key': GPU_MODEL, 'operator': 'In', 'values': row['gpu_spec'].split('|')}]}
        spec['affinity'] = {
            'nodeAffinity': {'requiredDuringSchedulingIgnoredDuringExecution': {'nodeSelectorTerms': [term]}}}
    return {'apiVersion': 'v1', 'kind': 'Pod', 'metadata': {'name': row['name']}, 'spec': spec}


def rows(path: str) -> list[Row]:
    with open(path, newline='', encoding='utf-8-sig') as file:
        return list(csv.DictReader(file))


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    pods = sorted(rows(sys.argv[2]), key=lambda row: int(row['creation_time']))
    json.dump({'apiVersion': 'v1', 'kind': 'List', 'items': [*map(node, rows(sys.argv[1])), *map(pod, pods)]},
              sys.stdout)


if __name__ == '__main__':
    main()
