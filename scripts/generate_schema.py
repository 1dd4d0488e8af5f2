#!/usr/bin/env python3
"""Prints data/kubernetes-schema.txt from a real API server's discovery and OpenAPI documents.

usage: scripts/generate_schema.py KUBECONFIG > data/kubernetes-schema.txt    (kubectl must be on the PATH)
"""
import json
import subprocess
import sys
from typing import Any

Json = dict[str, Any]

HEADER = '''\
# The kinds and fields of Kubernetes {version}, from its OpenAPI documents (Apache-2.0, the Kubernetes Authors).
# Made by scripts/generate_schema.py; do not edit.
#   kind API-VERSION KIND PLURAL namespaced|cluster TYPE
#   type NAME FIELD:TYPE...   []TYPE is a list and {{}}TYPE a map. After the type: @KEY merges a list by that key,
#                             ~ keeps only the keys that a manifest gives, and ! marks a required field.'''

# Types that are written as a scalar, or whose content is free.
LEAVES = {'Quantity': 'quantity', 'IntOrString': 'intstr', 'Time': 'time', 'MicroTime': 'time',
          'JSONSchemaProps': 'any'}


def fetch(kubeconfig: str, path: str) -> Json:
    command = ['kubectl', '--kubeconfig', kubeconfig, 'get', '--raw', path]
    document: Json = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return document


class Table:
    def __init__(self, schemas: Json) -> None:
        self.schemas = schemas
        self.names: dict[str, str] = {}
        self.lines: list[str] = []

    def named(self, full_name: str) -> str:
        *_, group, _, name = full_name.split('.')
        schema = self.schemas[full_name]
        if name in LEAVES or 'properties' not in schema:
            return LEAVES.get(name, 'any')
        if full_name not in self.names:
            self.names[full_name] = f'{group}.{name}' if name in self.names.values() else name
            fields = [self.field(key, value, key in schema.get('required', []))
                      for key, value in sorted(schema['properties'].items())]
            self.lines.append(' '.join(['type', self.names[full_name], *fields]))
        return self.names[full_name]

    def field(self, name: str, schema: Json, required: bool) -> str:
        strategy = schema.get('x-kubernetes-patch-strategy', '')
        key = schema.get('x-kubernetes-patch-merge-key')
        marks = (f'@{key}' if key and 'merge' in strategy else '') + '~' * ('retainKeys' in strategy) + '!' * required
        return f'{name}:{self.type_of(schema)}{marks}'

    def type_of(self, schema: Json) -> str:
        schema = schema.get('allOf', [schema])[0]
        if '$ref' in schema:
            return self.named(schema['$ref'].rsplit('/', 1)[1])
        if schema['type'] in ('array', 'object'):
            is_list = schema['type'] == 'array'
            element = self.type_of(schema['items' if is_list else 'additionalProperties'])
            return ('[]' if is_list else '{}') + ('any' if element[0] in '[{' else element)
        scalars = {'boolean': 'bool', 'integer': str(schema.get('format')), 'number': 'number', 'string': 'string'}
        return scalars[schema['type']]


def main(kubeconfig: str) -> None:
    versions = ['v1'] + [group['preferredVersion']['groupVersion'] for group in fetch(kubeconfig, '/apis')['groups']]
    table = Table({})
    print(HEADER.format(version=fetch(kubeconfig, '/version')['gitVersion']))
    for version in versions:
        path = ('/apis/' if '/' in version else '/api/') + version
        schemas = fetch(kubeconfig, '/openapi/v3' + path)['components']['schemas']
        table.schemas.update(schemas)
        types = {kind['kind']: name for name, schema in schemas.items()
                 for kind in schema.get('x-kubernetes-group-version-kind', [])
                 if f"{kind['group']}/{kind['version']}".lstrip('/') == version}
        for resource in fetch(kubeconfig, path)['resources']:
            if '/' not in resource['name']:
                scope = 'namespaced' if resource['namespaced'] else 'cluster'
                print('kind', version, resource['kind'], resource['name'], scope, table.named(types[resource['kind']]))
    print('\n'.join(sorted(table.lines)))


if __name__ == '__main__':
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
