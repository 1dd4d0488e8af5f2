#!/usr/bin/env python3
"""Prints data/kubernetes-schema.txt from a real API server: its discovery, its OpenAPI documents and its program.

usage: scripts/generate_schema.py KUBECONFIG > data/kubernetes-schema.txt
kubectl and that server's kube-apiserver must be on the PATH.
"""
import json
import pathlib
import shutil
import subprocess
import sys
from typing import Any

from go_structs import GoField, GoProgram

Json = dict[str, Any]

HEADER = '''\
# The kinds and fields of Kubernetes {version} (Apache-2.0, the Kubernetes Authors).
# Made by scripts/generate_schema.py; do not edit.
#   kind API-VERSION KIND PLURAL namespaced|cluster TYPE VERBS SHORT-NAMES CATEGORIES SUBRESOURCE:VERSION:KIND:VERBS...
#   also ...                   the same, for a served version that is not the preferred one
#   body API-VERSION KIND TYPE what a request may hold beside those
#   type NAME FIELD:TYPE...    []TYPE is a list and {{}}TYPE a map. After the type, in this order:
#     @KEY   a strategic patch merges the list by that key, or by value if there is none
#     =KEYS  server-side apply does so by these keys, each with its /DEFAULT, or by value
#     #N     the protobuf field number, or 0; M.N is in the inlined message M
#     ~ keeps only the keys that a manifest gives, % is replaced whole by a patch, ^ is owned whole, ! is required,
#     * can be empty without being absent, + is written even when empty, and (A|B) are the values that it may have.'''

# Types that are written as a scalar, or whose content is free.
LEAVES = {'Quantity': 'quantity', 'IntOrString': 'intstr', 'Time': 'time', 'MicroTime': 'microtime',
          'JSONSchemaProps': 'any', 'RawExtension': 'raw', 'FieldsV1': 'raw'}
BODIES = [('v1', 'DeleteOptions', 'io.k8s.apimachinery.pkg.apis.meta.v1.DeleteOptions'),
          ('policy/v1', 'Eviction', 'io.k8s.api.policy.v1.Eviction'),
          ('autoscaling/v1', 'Scale', 'io.k8s.api.autoscaling.v1.Scale'),
          ('authentication.k8s.io/v1', 'TokenRequest', 'io.k8s.api.authentication.v1.TokenRequest')]
ALL_VERBS = 'create,delete,deletecollection,get,list,patch,update,watch'


def fetch(kubeconfig: str, path: str) -> Json:
    command = ['kubectl', '--kubeconfig', kubeconfig, 'get', '--raw', path]
    document: Json = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return document


class Table:
    def __init__(self, program: GoProgram) -> None:
        self.program = program
        self.schemas: Json = {}
        self.names: dict[str, str] = {}
        self.lines: list[str] = []

    def named(self, full_name: str) -> str:
        *_, group, _, name = full_name.split('.')
        schema = self.schemas[full_name]
        if name in LEAVES or schema.get('type') != 'object':
            return LEAVES.get(name, 'any')
        if full_name not in self.names:
            self.names[full_name] = f'{group}.{name}' if name in self.names.values() else name
            in_go = self.program.fields(self.program.structs[full_name]) if 'properties' in schema else {}
            fields = [self.field(key, value, key in schema.get('required', []), in_go[key])
                      for key, value in sorted(schema.get('properties', {}).items())]
            self.lines.append(' '.join(['type', self.names[full_name], *fields]))
        return self.names[full_name]

    def resolved(self, schema: Json) -> Json:
        reference = schema.get('allOf', [schema])[0].get('$ref')
        return {**self.schemas[reference.rsplit('/', 1)[1]], **schema} if reference else schema

    def list_marks(self, schema: Json) -> str:
        merges = 'merge' in schema.get('x-kubernetes-patch-strategy', '')
        merge_key = schema.get('x-kubernetes-patch-merge-key', '')
        marks = f'@{merge_key}' * merges
        if schema.get('x-kubernetes-list-type', 'map' if merges else 'atomic') == 'atomic':
            return marks
        members = self.resolved(schema['items']).get('properties', {})
        keys = schema.get('x-kubernetes-list-map-keys', merge_key.split())
        return marks + '=' + ','.join(f"{key}/{members[key].get('default') or ''}".rstrip('/') for key in keys)

    def field(self, name: str, schema: Json, required: bool, in_go: GoField) -> str:
        strategy = schema.get('x-kubernetes-patch-strategy', '')
        element = self.resolved(schema.get('items', schema))
        flags = {'~': 'retainKeys' in strategy, '%': strategy == 'replace',
                 '^': element.get('x-kubernetes-map-type') == 'atomic', '!': required,
                 '*': in_go.pointer, '+': in_go.always_written}
        return ''.join([name, ':', self.type_of(schema), self.list_marks(schema) if 'items' in schema else '',
                        '#', '.'.join(in_go.numbers) or '0', *(mark for mark, holds in flags.items() if holds),
                        f"({'|'.join(schema['enum'])})" if 'enum' in schema else ''])

    def type_of(self, schema: Json) -> str:
        schema = schema.get('allOf', [schema])[0]
        if '$ref' in schema:
            return self.named(schema['$ref'].rsplit('/', 1)[1])
        if schema['type'] in ('array', 'object'):
            is_list = schema['type'] == 'array'
            element = self.type_of(schema['items' if is_list else 'additionalProperties'])
            return ('[]' if is_list else '{}') + ('strings' if element == '[]string' else element)
        scalars = {'boolean': 'bool', 'integer': str(schema.get('format')), 'number': 'number',
                   'string': 'bytes' if schema.get('format') == 'byte' else 'string'}
        return scalars[schema['type']]


def discovery_words(resource: Json, siblings: list[Json]) -> list[str]:
    words = [','.join(resource.get(key, '-')) for key in ('verbs', 'shortNames', 'categories')]
    for sibling in siblings:
        parent, _, name = sibling['name'].partition('/')
        if name and parent == resource['name']:
            version = f"{sibling.get('group', '')}/{sibling.get('version', '')}".strip('/')
            words.append(':'.join([name, version, sibling['kind'], ','.join(sibling['verbs'])]))
    return ['all' if word == ALL_VERBS else word for word in words]


def main(kubeconfig: str) -> None:
    versions = [('kind', 'v1')] + [('kind' if version == group['preferredVersion'] else 'also', version['groupVersion'])
                                   for group in fetch(kubeconfig, '/apis')['groups'] for version in group['versions']]
    table = Table(GoProgram(pathlib.Path(shutil.which('kube-apiserver') or 'kube-apiserver')))
    print(HEADER.format(version=fetch(kubeconfig, '/version')['gitVersion']))
    for word, version in versions:
        path = ('/apis/' if '/' in version else '/api/') + version
        schemas = fetch(kubeconfig, '/openapi/v3' + path)['components']['schemas']
        table.schemas.update(schemas)
        types = {kind['kind']: name for name, schema in schemas.items()
                 for kind in schema.get('x-kubernetes-group-version-kind', [])
                 if f"{kind['group']}/{kind['version']}".lstrip('/') == version}
        resources = fetch(kubeconfig, path)['resources']
        for resource in resources:
            if '/' not in resource['name']:
                scope = 'namespaced' if resource['namespaced'] else 'cluster'
                print(word, version, resource['kind'], resource['name'], scope, table.named(types[resource['kind']]),
                      *discovery_words(resource, resources))
    for version, kind, full_name in BODIES:
        print('body', version, kind, table.named(full_name))
    print('\n'.join(sorted(table.lines)))


if __name__ == '__main__':
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
