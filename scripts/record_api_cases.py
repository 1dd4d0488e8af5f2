#!/usr/bin/env python3
"""Asks a real API server, by dry run, about each case of tests/codec/validate/api_cases.yaml.

usage: scripts/record_api_cases.py KUBECONFIG > tests/codec/validate/api_cases.json    (kubectl must be on the PATH)
Prints one case a line, with the fields that the server refused or with the object that it would store.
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
CASES = pathlib.Path(__file__).parent.parent / 'tests/codec/validate/api_cases.yaml'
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


def ask(kubeconfig: str, manifest: Json) -> Json:
    command = ['kubectl', '--kubeconfig', kubeconfig, 'apply', '--dry-run=server', '--validate=false', '-ojson', '-f-']
    done = subprocess.run(command, input=json.dumps(manifest), capture_output=True, text=True)
    if done.returncode != 0:
        complaint = r'(\S+): (?:Invalid value|Required value|Unsupported value|Forbidden|Duplicate value|Not found)'
        return {'refused': sorted(set(re.findall(complaint, done.stderr)))}
    # Admission changes a pod, so only its verdict is kept.
    return {} if manifest['kind'] == 'Pod' else {'stored': without_assigned(json.loads(done.stdout), manifest)}


def main(kubeconfig: str) -> None:
    for title, group in yaml.safe_load(CASES.read_text()).items():
        for name, change in group['cases'].items():
            manifest = changed(group, change)
            case = {'name': f'{title}: {name}', 'object': manifest, **ask(kubeconfig, manifest)}
            print(json.dumps(case, separators=(',', ':')))


if __name__ == '__main__':
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
