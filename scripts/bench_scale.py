#!/usr/bin/env python3
"""Runs each command on a cluster and on one ten times its size, and prints a Markdown table of the processor time.

    bench_scale.py build/stowage [--nodes N] [NAME...]
A cluster has 30 pods for each node, in workloads of 100 unless the row says otherwise.
"""
import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Iterator, NamedTuple

from bench_plan import Json, apart, spread, workload

ZONES = [f'us-central1-{zone}' for zone in 'abc']


class Case(NamedTuple):
    name: str
    objects: list[Json]
    command: str = 'simulate'


def resource(api_version: str, kind: str, name: str, **spec: Any) -> Json:
    return {'apiVersion': api_version, 'kind': kind, 'metadata': {'name': name}, 'spec': spec}


def pool(nodes: int, name: str = 'main', **spec: Any) -> Json:
    return resource('stowage.dev/v1alpha1', 'NodePool', name, **{
        'machineType': 'n2-standard-16', 'zones': ZONES, 'minNodes': 0, 'initialNodes': nodes // 3,
        'maxNodes': 100_000, **spec})


def scenario(*steps: Json) -> Json:
    return resource('stowage.dev/v1alpha1', 'Scenario', 'steps', steps=list(steps))


def cases(nodes: int) -> Iterator[Case]:
    names = [f'app-{i}' for i in range(nodes * 30 // 100)]

    def apps(kind: str = 'Deployment', **pod_spec: Any) -> list[Json]:
        return [workload(name, 100, 200 + i * 37 % 500, 512, kind, **pod_spec) for i, name in enumerate(names)]

    def each(verb: str, **fields: Any) -> list[Json]:
        return [{verb: f'deployment/{name}', **fields} for name in names]

    def scalers(api_version: str, kind: str, target: str, **spec: Any) -> list[Json]:
        return [resource(api_version, kind, name, **spec,
                         **{target: {'apiVersion': 'apps/v1', 'kind': 'Deployment', 'name': name}}) for name in names]

    full, minute, hour = [pool(nodes), *apps()], {'wait': '1m'}, {'wait': '1h'}
    budgets = [resource('policy/v1', 'PodDisruptionBudget', name, maxUnavailable='10%',
                        selector={'matchLabels': {'app': name}}) for name in names]
    for command in ['simulate', 'simulate -o yaml', 'simulate -o wide', 'simulate --report out.html',
                    'explain deployment/app-0 --for 1m', 'explain node --for 1m', 'diff --after cluster.json']:
        yield Case(f'`{command.split(" --for")[0].split(" --after")[0].removesuffix(" out.html")}`', full, command)
    yield Case('`explain node`, half empty', [pool(2 * nodes), *apps(), *budgets], 'explain node --for 1m')
    yield Case('`plan`', apps(), 'plan')
    yield Case('Growth from no nodes', [pool(0), *apps()])
    yield Case('Growth with spreads and anti-affinity', [pool(0), *(
        workload(name, 100, 400, 512, affinity=apart(name), topologySpreadConstraints=spread(name)) for name in names)])
    yield Case('Growth by Karpenter', [resource('karpenter.sh/v1', 'NodePool', 'k', template={'spec': {
        'requirements': [{'key': 'karpenter.k8s.aws/instance-cpu', 'operator': 'In', 'values': ['16']}]}}), *apps()])
    yield Case('Growth by auto-provisioning', apps(), 'simulate --node-autoprovisioning-enabled')
    yield Case('Half of the pods never fit', [pool(nodes // 2, maxNodes=nodes // 6), *apps()])
    yield Case('Scale-down to half, with budgets', [
        *full, *budgets, scenario(minute, *each('scale', replicas=50), {'wait': '6h'})])
    yield Case('A zone stops', [*full, scenario(minute, {'stop': f'zone/{ZONES[0]}'}, hour)])
    yield Case('Every workload rolls out', [*full, scenario(minute, *(
        {'apply': [workload(name, 100, 300, 600)]} for name in names), hour)])
    yield Case('A pod for each node preempts', [
        pool(nodes, maxNodes=nodes // 3), *apps(), workload('urgent', 0, 4000, 512, priorityClassName='high'),
        {'apiVersion': 'scheduling.k8s.io/v1', 'kind': 'PriorityClass', 'metadata': {'name': 'high'}, 'value': 9},
        scenario(minute, {'scale': 'deployment/urgent', 'replicas': nodes}, hour)])
    yield Case('StatefulSets with disks', [pool(nodes), *apps('StatefulSet')])
    job = workload('job', 0, 500, 512, restartPolicy='Never')['spec']['template']
    yield Case('One Job of all the pods', [pool(nodes), resource(
        'batch/v1', 'Job', 'job', template=job, parallelism=nodes, completions=30 * nodes)])
    yield Case('HPAs double every workload', [
        *full, *scalers('autoscaling/v1', 'HorizontalPodAutoscaler', 'scaleTargetRef', minReplicas=1, maxReplicas=200),
        scenario(minute, *each('load', cpu=200), hour)])
    yield Case('VPAs resize every pod', [
        *full, *scalers('autoscaling.k8s.io/v1', 'VerticalPodAutoscaler', 'targetRef'),
        scenario(minute, *each('load', cpu=10), hour)])
    weighted = apps(affinity={'nodeAffinity': {'preferredDuringSchedulingIgnoredDuringExecution': [
        {'weight': weight, 'preference': {'matchExpressions': [
            {'key': 'stowage.dev/pool', 'operator': 'In', 'values': [name]}]}}
        for name, weight in [('main', 4), ('spot', 6)]]}})
    for app in weighted:
        app['spec']['template']['metadata']['annotations'] = {'stowage.dev/weights': 'ratio'}
    yield Case('Ratios, growing from no nodes', [pool(0), pool(0, 'spot', spot=True), *weighted])


def seconds_of(program: str, case: Case, folder: str) -> float:
    Path(folder, 'cluster.json').write_text(json.dumps({'apiVersion': 'v1', 'kind': 'List', 'items': case.objects}))
    with tempfile.TemporaryFile() as said:
        child = subprocess.Popen([os.path.abspath(program), *case.command.split(), '-f', 'cluster.json'], cwd=folder,
                                 stdout=subprocess.DEVNULL, stderr=said)
        _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            said.seek(0)
            sys.exit(f'{case.name}: status {status}: {said.read(1000).decode()}')
    return float(usage.ru_utime + usage.ru_stime)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument('stowage')
    parser.add_argument('--nodes', type=int, default=300)
    parser.add_argument('names', nargs='*')
    options = parser.parse_intermixed_args()
    print(f'| | {options.nodes:,} nodes | {10 * options.nodes:,} nodes | Ratio |\n| --- | --- | --- | --- |')
    with tempfile.TemporaryDirectory() as folder:
        for small, large in zip(cases(options.nodes), cases(10 * options.nodes)):
            if not options.names or any(name in small.name for name in options.names):
                before, after = (seconds_of(options.stowage, case, folder) for case in (small, large))
                print(f'| {small.name} | {before:.2f} s | {after:.2f} s | {after / before:.0f} |', flush=True)


if __name__ == '__main__':
    main()
