#!/usr/bin/env python3
"""Measures `stowage up` beside kube-apiserver with etcd: start, idle memory, creating and listing pods.

usage: scripts/bench_up.py STOWAGE [--pods N] [--alone]
Both get the same requests over TLS, one server after the other, and neither waits for the disk at each write.
Half of the pods are gated, so both only store them. The others Stowage also schedules and starts, while the real server
runs without a scheduler. --alone leaves that one out; else run scripts/install-peers.sh first.
"""
import argparse
import contextlib
import http.client
import json
import re
import ssl
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from control_plane import control_plane

CONNECTIONS = 8
PODS_PER_NODE = 100
PAGE = 500
JSON = 'application/json'
TABLE = f'{JSON};as=Table;v=v1;g=meta.k8s.io'
PODS = '/api/v1/namespaces/default/pods'


class Client:
    """As little as will do, since it shares the processors with the server."""

    def __init__(self, kubeconfig: Path) -> None:
        text = kubeconfig.read_text()
        port, token = (re.findall(pattern, text)[0] for pattern in (r'127\.0\.0\.1:(\d+)', r'token"?: "?(\w+)'))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        self.connection = http.client.HTTPSConnection('127.0.0.1', int(port), context=context)
        self.connection.connect()
        self.token = token

    def get(self, path: str, accept: str = JSON) -> tuple[bytes, int]:
        """The start of the body, and its size."""
        self.connection.request('GET', path, headers={'Authorization': f'Bearer {self.token}', 'Accept': accept})
        response = self.connection.getresponse()
        start = response.read(2000)
        if response.status != 200:
            raise RuntimeError(f'{path}: {start!r}')
        size, buffer = len(start), bytearray(1 << 20)
        while count := response.readinto(buffer):
            size += count
        return start, size

    def create(self, path: str, bodies: list[bytes]) -> None:
        head = (f'POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {self.token}\r\n'
                f'User-Agent: bench\r\nContent-Type: {JSON}\r\nContent-Length: %d\r\n\r\n').encode()
        for body in bodies:
            self.connection.sock.sendall(head % len(body) + body)
            answer = b''
            while not answer.endswith((b'}\n', b'\r\n0\r\n\r\n')) and (piece := self.connection.sock.recv(1 << 16)):
                answer += piece
            if not answer.startswith(b'HTTP/1.1 201'):
                raise RuntimeError(f'{path}: {answer!r}')


def node(index: int) -> dict[str, Any]:
    room = {'cpu': '64', 'memory': '256Gi', 'pods': '110'}
    return {'apiVersion': 'v1', 'kind': 'Node', 'metadata': {'name': f'node-{index}'}, 'status': {'capacity': room}}


def pod(index: int, gated: bool) -> dict[str, Any]:
    container = {'name': 'main', 'image': 'nginx:1.27', 'resources': {'requests': {'cpu': '100m', 'memory': '128Mi'}}}
    gates = [{'name': 'bench'}] if gated else []
    return {'apiVersion': 'v1', 'kind': 'Pod', 'spec': {'containers': [container], 'schedulingGates': gates},
            'metadata': {'name': f'pod-{index}', 'labels': {'app': f'app-{index % 100}'}}}


def seconds_for(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def creates_per_second(kubeconfig: Path, path: str, objects: list[dict[str, Any]]) -> float:
    bodies = [json.dumps(each).encode() for each in objects]
    with ThreadPoolExecutor(CONNECTIONS) as threads:
        shares = range(CONNECTIONS)
        return len(bodies) / seconds_for(
            lambda: list(threads.map(lambda i: Client(kubeconfig).create(path, bodies[i::CONNECTIONS]), shares)))


def list_as_kubectl(client: Client) -> None:
    token: list[bytes] = [b'']
    while token:
        start, _ = client.get(f'{PODS}?limit={PAGE}&continue={token[0].decode()}', TABLE)
        token = re.findall(rb'"continue":"([^"]+)"', start)


def resident_mebibytes() -> float:
    """Of the processes that this one has started."""
    children = [pid for task in Path('/proc/self/task').iterdir() for pid in (task / 'children').read_text().split()]
    statuses = [Path(f'/proc/{pid}/status').read_text() for pid in children]
    return sum(int(re.findall(r'VmRSS:\s*(\d+)', status)[0]) for status in statuses) / 1024


def measure(kubeconfig: Path, ready: float, pods: int) -> dict[str, float]:
    time.sleep(5)
    figures = {'ready, ms': ready * 1000, 'idle memory, MiB': resident_mebibytes()}
    creates_per_second(kubeconfig, '/api/v1/nodes', [node(i) for i in range(pods // PODS_PER_NODE + 1)])
    for name, first in (('gated pods', 0), ('pods to schedule', 1)):
        half = [pod(i, gated=first == 0) for i in range(first, pods, 2)]
        figures[f'{name} created a second'] = creates_per_second(kubeconfig, PODS, half)
    time.sleep(5)
    client = Client(kubeconfig)
    lists: dict[str, Callable[[], object]] = {
        'list as JSON, ms': lambda: client.get(PODS),
        'list where protobuf is accepted, ms': lambda: client.get(PODS, f'application/vnd.kubernetes.protobuf,{JSON}'),
        f'list as Tables of {PAGE} rows, ms': lambda: list_as_kubectl(client)}
    for name, work in lists.items():
        figures[name] = statistics.median(seconds_for(work) for _ in range(5)) * 1000
    figures['size of the JSON list, MB'] = client.get(PODS)[1] / 1e6
    figures['memory at the end, MiB'] = resident_mebibytes()
    return figures


@contextlib.contextmanager
def stowage_up(program: str, folder: Path, keeps_data: bool) -> Iterator[tuple[Path, float]]:
    """Yields its kubeconfig, and the seconds until its first answer."""
    kubeconfig = folder / 'kubeconfig'
    command = [program, 'up', f'--kubeconfig={kubeconfig}', '--autoscale=false']
    command += [f'--data={folder}/data'] * keeps_data
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout is not None
            server.stdout.readline()
            Client(kubeconfig).get('/api/v1/namespaces')
            yield kubeconfig, time.perf_counter() - start
        finally:
            server.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument('stowage')
    parser.add_argument('--pods', type=int, default=30_000)
    parser.add_argument('--alone', action='store_true')
    options = parser.parse_args()
    columns = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, keeps_data in {'stowage up': False, 'with --data': True}.items():
            with stowage_up(options.stowage, Path(folder, name), keeps_data) as (kubeconfig, ready):
                columns[name] = measure(kubeconfig, ready, options.pods)
        if not options.alone:
            with control_plane(Path(folder, 'real')) as kubeconfig:
                # It is written just before the programs start, and they are asked twice a second.
                ready = time.time() - kubeconfig.stat().st_mtime
                columns['kube-apiserver and etcd'] = measure(kubeconfig, ready, options.pods)
    print(f'| {options.pods:,} pods | ' + ' | '.join(columns) + ' |\n|' + ' --- |' * (len(columns) + 1))
    for name in columns['stowage up']:
        print(f'| {name} | ' + ' | '.join(f'{figures[name]:,.0f}' for figures in columns.values()) + ' |')


if __name__ == '__main__':
    main()
