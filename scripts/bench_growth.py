#!/usr/bin/env python3
"""Runs each heavy job on a mixed cluster and on one a tenth of its size, and prints a Markdown table.

    bench_growth.py build/stowage [--shrink FACTOR] [--cap SECONDS] [WORD...]

The clusters are those of mixed_cluster.py. A time is the processor time of the whole process, and a run that leaves too
few pods running is reported as failed. Words choose the rows whose names hold one.
"""
import argparse
import math
import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import mixed_cluster
from bench_plan import Json, workload
from mixed_cluster import AGENTS, PODS_PER_NODE, POOL, ZONES, MixedCluster, as_list, scenario

CSV = 'simulate -o csv'


def play(cluster: MixedCluster, *steps: Json, then: str = '1h') -> None:
    cluster.others.append(scenario({'wait': '5m'}, *steps, {'wait': then}))


def as_it_is(_: MixedCluster) -> None:
    pass


def from_no_nodes(cluster: MixedCluster) -> None:
    cluster.resize(0)


def half_empty(cluster: MixedCluster) -> None:
    cluster.resize(2)


def too_small(cluster: MixedCluster) -> None:
    cluster.resize(0.5, may_grow=False)


def halved(cluster: MixedCluster) -> None:
    play(cluster, *(app.step('scale', replicas=math.ceil(app.replicas / 2)) for app in cluster.apps), then='12h')


def rollouts(cluster: MixedCluster) -> None:
    play(cluster, *(app.step('restart') for app in cluster.apps))


def preemption(cluster: MixedCluster) -> None:
    cluster.resize(1, may_grow=False)
    cluster.others.append(workload('urgent', 0, 7000, 4096, priorityClassName='urgent'))
    play(cluster, {'scale': 'deployment/urgent', 'replicas': cluster.nodes // 2})


def zone_loss(cluster: MixedCluster) -> None:
    play(cluster, {'stockOut': f'zone/{ZONES[0]}'}, {'reclaim': f'zone/{ZONES[0]}'})


def zone_stop(cluster: MixedCluster) -> None:
    play(cluster, {'stop': f'zone/{ZONES[0]}'}, {'wait': '30m'}, {'start': f'zone/{ZONES[0]}'})


def pool_drain(cluster: MixedCluster) -> None:
    spot = cluster.pools['spot']['spec']
    spot['maxNodes'] = spot['initialNodes']
    play(cluster, {'drain': 'pool/spot'})


def ratios(cluster: MixedCluster) -> None:
    cluster.resize(0)
    terms = [{'weight': weight, 'preference': {'matchExpressions': [{'key': POOL, 'operator': 'In', 'values': [name]}]}}
             for name, weight in (('general', 3), ('spot', 7))]
    for app in cluster.apps:
        if app.role.name in ('api', 'worker'):
            template = app.manifest['spec']['template']
            template['metadata']['annotations'] = {'stowage.dev/weights': 'ratio'}
            affinity = template['spec'].setdefault('affinity', {})
            affinity['nodeAffinity'] = {'preferredDuringSchedulingIgnoredDuringExecution': terms}


def week(cluster: MixedCluster) -> None:
    """Web workloads follow a daily curve, there is an hourly CronJob for every 20 nodes, and spot nodes are lost."""
    hours = (f'{hour:02}:00,{0.8 + 0.2 * math.cos(2 * math.pi * hour / 24):.3f}\n' for hour in range(24))
    Path('day.csv').write_text('time,cpu\n' + ''.join(hours))
    cluster.pools['spot']['spec']['interruptionsPerDay'] = 0.1
    loads = []
    for app in (app for app in cluster.apps if app.role.name == 'web'):
        target = {'apiVersion': 'apps/v1', 'kind': 'Deployment', 'name': app.manifest['metadata']['name']}
        cluster.others.append(app.companion('autoscaling/v1', 'HorizontalPodAutoscaler', scaleTargetRef=target,
                                            minReplicas=3, maxReplicas=100, targetCPUUtilizationPercentage=60))
        cores = round(0.6 * app.replicas * app.milli_cpu / 1000, 3)
        loads.append(app.step('load', curve='day.csv', repeat=True, interpolate=True, factor=cores))
    for number in range(cluster.nodes // 20):
        template = workload('export', 0, 400, 512, restartPolicy='Never')['spec']['template']
        template['metadata']['annotations'] = {'stowage.dev/run-time': f'{cluster.random.randint(1, 5)}m'}
        cluster.others.append(mixed_cluster.resource('batch/v1', 'CronJob', f'export-{number}',
                                                     schedule=f'{cluster.random.randrange(60)} * * * *',
                                                     jobTemplate={'spec': {'template': template}}))
    play(cluster, *loads, then='7d')


def queued_jobs(cluster: MixedCluster) -> None:
    """As many Jobs as nodes wait in Kueue, in several sizes, for a quota of 200 CPUs."""
    def kueue(kind: str, **spec: object) -> Json:
        return mixed_cluster.resource('kueue.x-k8s.io/v1beta2', kind, 'default', '', **spec)

    quota = {'name': 'default', 'resources': [{'name': 'cpu', 'nominalQuota': 200},
                                              {'name': 'memory', 'nominalQuota': '1Ti'}]}
    groups = [{'coveredResources': ['cpu', 'memory'], 'flavors': [quota]}]
    cluster.others += [kueue('ResourceFlavor'), kueue('LocalQueue', clusterQueue='default'),
                       kueue('ClusterQueue', namespaceSelector={}, resourceGroups=groups)]
    for number in range(cluster.nodes):
        template = workload('task', 0, cluster.random.choice((500, 1000, 2000)), 512,
                            restartPolicy='Never')['spec']['template']
        template['metadata']['annotations'] = {'stowage.dev/run-time': f'{cluster.random.randint(60, 900)}s'}
        pods = cluster.random.randint(1, 4)
        cluster.others.append(mixed_cluster.resource('batch/v1', 'Job', f'task-{number}', parallelism=pods,
                                                     completions=pods, template=template))


def with_an_edit(cluster: MixedCluster) -> None:
    Path('edit.json').write_text(as_list([
        app.manifest | {'spec': app.manifest['spec'] | {'replicas': app.replicas + 3}} for app in cluster.apps[::7]]))


class Job(NamedTuple):
    name: str
    nodes: int
    prepare: Callable[[MixedCluster], None] = as_it_is
    command: str = CSV
    least_running: float = 1  # of the workloads' pods, if it prints CSV


JOBS = [Job('Placement', 5000),
        Job('Placement, at the largest size', 65_000),
        Job('Scale-up from no nodes', 5000, from_no_nodes),
        Job('Scale-down to half', 5000, halved, least_running=0.5),
        Job('Pools too small for a third of the pods', 5000, too_small, least_running=0.5),
        Job('Every workload rolls out', 1000, rollouts),
        Job('A pod for every other node preempts', 2000, preemption, least_running=0.7),
        Job('A zone is lost', 5000, zone_loss, least_running=0.7),
        Job('A zone stops, and returns', 1000, zone_stop),
        Job('A pool is drained', 1000, pool_drain),
        Job('Ratios, from no nodes', 2000, ratios),
        Job('A week of HPAs, CronJobs and spot interruptions', 1000, week, least_running=0.85),
        Job('A Job for each node waits in Kueue', 5000, queued_jobs),
        Job('`explain node`, half empty', 5000, half_empty, 'explain node --for 1m -o json'),
        Job('`plan`', 1000, from_no_nodes, 'plan'),
        Job('`cost`', 5000, command='cost --by workload -o csv'),
        Job('`savings`', 1000, command='savings -o json'),
        Job('`diff`', 5000, with_an_edit, 'diff --after edit.json --for 10m'),
        Job('`simulate --report`', 5000, command=f'{CSV} --for 30m --report report.html'),
        Job('`simulate -o yaml`', 5000, command='simulate -o yaml')]


class Failed(Exception):
    pass


def write_input(job: Job, nodes: int) -> None:
    cluster = MixedCluster(nodes)
    job.prepare(cluster)
    Path('cluster.json').write_text(as_list(cluster.objects()))


def measure(program: str, job: Job, nodes: int, cap: int) -> tuple[float, int]:
    """Seconds and MiB."""
    # In a process of its own, since a child's peak memory starts at that of its parent.
    writer = multiprocessing.Process(target=write_input, args=(job, nodes))
    writer.start()
    writer.join()
    if writer.exitcode != 0:
        sys.exit(f'{job.name}: its input could not be written')
    prints_csv = job.command.startswith(CSV)
    with open('out' if prints_csv else os.devnull, 'w') as out, open('err', 'w') as err:
        child = subprocess.Popen([program, *job.command.split(), '-f', 'cluster.json'], stdout=out, stderr=err,
                                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (cap, cap)))
        _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) == -signal.SIGKILL:
        raise Failed(f'stopped after {usage.ru_utime + usage.ru_stime:.0f} s')
    if status != 0:
        sys.exit(f'{job.name}: status {os.waitstatus_to_exitcode(status)}: {Path("err").read_text()[-1000:]}')
    if prints_csv:
        with open('out') as rows:
            running = sum(row.endswith(',Running\n') and row.startswith('team-') for row in rows)
        if running < job.least_running * nodes * (PODS_PER_NODE - len(AGENTS)):
            raise Failed(f'failed: only {running:,} pods run')
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def row_of(program: str, job: Job, nodes: int, cap: int) -> list[str]:
    cells = [job.name, f'{nodes:,}']
    try:
        small, _ = measure(program, job, nodes // 10, cap)
        cells.append(f'{small:.2f} s')
        large, memory = measure(program, job, nodes, cap)
        return [*cells, f'{large:.2f} s', f'{large / small:.0f}', f'{memory:,} MiB']
    except Failed as failure:
        return [*cells, str(failure), '', '', ''][:6]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument('stowage')
    parser.add_argument('--shrink', type=int, default=1, help='divides every size, for a quick try')
    parser.add_argument('--cap', type=int, default=60, help='the processor seconds after which a run is stopped')
    parser.add_argument('words', nargs='*')
    flags = parser.parse_intermixed_args()
    program = os.path.abspath(flags.stowage)
    print('| Job | Nodes | A tenth of the size | Time | Ratio | Memory |\n' + '| --- ' * 6 + '|', flush=True)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for job in JOBS:
            if not flags.words or any(word in job.name for word in flags.words):
                row = row_of(program, job, max(job.nodes // flags.shrink, 100), flags.cap)
                print(f'| {" | ".join(row)} |', flush=True)


if __name__ == '__main__':
    main()
