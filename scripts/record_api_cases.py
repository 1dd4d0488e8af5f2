#!/usr/bin/env python3
"""Asks a new, real API server, by dry run, about each case of tests/apimachinery/validation/api_cases.yaml.

usage: scripts/record_api_cases.py KUBECONFIG > tests/apimachinery/validation/api_cases.json
It needs kubectl on the PATH.
Prints one case a line, with the server's reasons to refuse it or with the object that it would store.
"""
import copy
import json
import pathlib
import re
import subprocess
import sys
from typing import Any

import yaml

Json = dict[str, Any]
CASES = pathlib.Path(__file__).parent.parent / 'tests/apimachinery/validation/api_cases.yaml'
# What a cluster assigns, as opposed to what it defaults.
ASSIGNED = {'Service': ['clusterIP', 'clusterIPs', 'ipFamilies', 'ipFamilyPolicy'], 'Namespace': ['finalizers']}


def changed(group: Json, change: Json) -> Json:
    manifest: Json = copy.deepcopy(group['object'])
    place: Any = manifest
    for step in group.get('at', []):
        place = place[step]
    place.update(change)
    return manifest


def without_assigned(stored: Json, manifest: Json) -> Json:
    spec = stored.get('spec', {})
    for key in ASSIGNED.get(stored['kind'], []):
        if key not in manifest.get('spec', {}):
            spec.pop(key, None)
    if stored['kind'] == 'Service':
        for port in spec.get('ports', []):
            port.pop('nodePort', None)
    if stored['kind'] == 'Job' and not spec['manualSelector']:
        del spec['selector'], spec['template']['metadata']['labels']
    return {key: value for key, value in stored.items() if key not in ('metadata', 'status')}


def kubectl(kubeconfig: str, manifest: Json, *words: str) -> subprocess.CompletedProcess[str]:
    command = ['kubectl', '--kubeconfig', kubeconfig, *words, '-f-']
    return subprocess.run(command, input=json.dumps(manifest), capture_output=True, text=True)


def ask(kubeconfig: str, manifest: Json, verb: str) -> Json:
    done = kubectl(kubeconfig, manifest, verb, '--dry-run=server', '--validate=false', '-ojson')
    if done.returncode != 0:
        # A body that cannot be decoded has no causes. Of each, the first line is kept.
        causes = re.findall(r'^(?:\* |The .*? is invalid: )(.+)', done.stderr, re.M)
        return {'refused': sorted(set(causes))}
    # Admission changes a pod, so only its verdict is kept.
    if manifest['kind'] == 'Pod' or verb == 'replace':
        return {}
    return {'stored': without_assigned(json.loads(done.stdout), manifest)}


def main(kubeconfig: str) -> None:
    for title, group in yaml.safe_load(CASES.read_text()).items():
        old = {}
        if group.get('update'):
            group['object'] = json.loads(kubectl(kubeconfig, group['object'], 'create', '-ojson').stdout)
            for key in ('uid', 'resourceVersion', 'creationTimestamp'):
                del group['object']['metadata'][key]
            group['object'].pop('status', None)
            old = {'old': group['object']}
        for name, change in group['cases'].items():
            manifest = changed(group, change)
            verb = 'replace' if old else 'apply' if manifest['metadata']['name'] else 'create'
            answer = ask(kubeconfig, manifest, verb)
            print(json.dumps({'name': f'{title}: {name}', 'object': manifest, **old, **answer}, separators=(',', ':')))
        if old:
            kubectl(kubeconfig, group['object'], 'delete', '--wait=false')


if __name__ == '__main__':
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
