#!/usr/bin/env python3
"""Measures `stowage run` beside kube-scheduler on one real control plane: pods bound a second, and peak memory.

usage: scripts/bench_run.py STOWAGE [--nodes N] [--pods N]    (run scripts/install-peers.sh first)
Each scheduler starts once its pods are stored, and is timed from its first binding to its last, as a watch shows them.
The ceiling is the rate at which the API server takes bindings from a client that decides nothing.
"""
import argparse
import json
import re
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench_up import JSON, PODS, Client, creates_per_second, node, pod, seconds_for
from control_plane import PEERS, control_plane

BINDERS = 32


def store_pods(kubeconfig: Path, scheduler: str, numbers: range) -> None:
    pods = [pod(number, gated=False) for number in numbers]
    for each in pods:
        each['spec']['schedulerName'] = scheduler
    creates_per_second(kubeconfig, PODS, pods)


def measure(kubeconfig: Path, scheduler: str, command: list[str], numbers: range) -> tuple[float, int]:
    """Pods a second, and MiB."""
    store_pods(kubeconfig, scheduler, numbers)
    watcher = Client(kubeconfig)
    version = re.findall(rb'"resourceVersion":"(\d+)"', watcher.get(f'{PODS}?limit=1')[0])[0].decode()
    watcher.connection.request('GET', f'{PODS}?watch=true&resourceVersion={version}&fieldSelector=spec.nodeName!%3D',
                               headers={'Authorization': f'Bearer {watcher.token}', 'Accept': JSON})
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            events = (line for line in watcher.connection.getresponse() if line.startswith(b'{"type":"ADDED"'))
            times = [time.perf_counter() for _ in zip(numbers, events)]
            peak = re.findall(r'VmHWM:\s+(\d+)', Path(f'/proc/{process.pid}/status').read_text())[0]
        finally:
            process.kill()
            watcher.connection.close()
    return (len(times) - 1) / (times[-1] - times[0]), int(peak) // 1024


def ceiling(kubeconfig: Path, numbers: range, nodes: int) -> float:
    def bind(share: int) -> None:
        client = Client(kubeconfig)
        for number in numbers[share::BINDERS]:
            binding = {'metadata': {'name': f'pod-{number}'}, 'target': {'name': f'node-{number % nodes}'}}
            client.create(f'{PODS}/pod-{number}/binding', [json.dumps(binding).encode()])

    store_pods(kubeconfig, 'nobody', numbers)
    with ThreadPoolExecutor(BINDERS) as threads:
        return len(numbers) / seconds_for(lambda: list(threads.map(bind, range(BINDERS))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument('stowage')
    parser.add_argument('--nodes', type=int, default=5000)
    parser.add_argument('--pods', type=int, default=3000)
    given = parser.parse_args()
    batches = (range(start, start + given.pods) for start in range(0, 3 * given.pods, given.pods))
    with tempfile.TemporaryDirectory() as folder, control_plane(Path(folder) / 'plane') as kubeconfig:
        creates_per_second(kubeconfig, '/api/v1/nodes', [node(index) for index in range(given.nodes)])
        common = ['--leader-elect=false', '--kube-api-qps=5000', '--kube-api-burst=5000']
        commands = {'default-scheduler': [str(PEERS / 'kube-scheduler'), '--secure-port=0', *common],
                    'stowage': [given.stowage, 'run', *common]}
        for scheduler, command in commands.items():
            rate, memory = measure(kubeconfig, scheduler, [*command, f'--kubeconfig={kubeconfig}'], next(batches))
            print(f'{scheduler}: {rate:,.0f} pods/s, {memory} MiB', flush=True)
        print(f'the API server alone: {ceiling(kubeconfig, next(batches), given.nodes):,.0f} bindings/s')


if __name__ == '__main__':
    main()
