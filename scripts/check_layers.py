#!/usr/bin/env python3
"""Checks the layout of src/ against CMakeLists.txt.

A folder includes only the folders that its `stowage_layer` names, and uses each of them. Its namespace has its name.
No two modules (a header and the source file of its name) include each other, however indirectly.
"""
import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Every folder speaks of these folders' types, so they have no namespace beyond `stowage`.
VOCABULARY = {'base', 'model', 'state'}

Layers = dict[str, set[str]]
Sources = dict[str, str]  # the text, by the path below src/


def declared_layers(cmake: str) -> Layers:
    return {name: set(rest.partition('LIBRARIES')[0].split()) - {'USES'}
            for name, rest in re.findall(r'^stowage_layer\((\w+)([^)]*)\)', cmake, re.M)}


def includes(text: str, sources: Sources) -> list[str]:
    return [path for path in re.findall(r'^#include "([^"]+)"', text, re.M) if path in sources]


def folder_of(path: str) -> str:
    return path.partition('/')[0]


def edge_breaches(layers: Layers, sources: Sources) -> Iterator[str]:
    unused = {(layer, used) for layer, uses in layers.items() for used in uses}
    for path, text in sources.items():
        layer = folder_of(path)
        if layer not in layers:
            yield f'src/{path}: CMakeLists.txt has no stowage_layer({layer})'
            continue
        for header in includes(text, sources):
            used = folder_of(header)
            unused.discard((layer, used))
            if used != layer and used not in layers[layer]:
                yield f'src/{path}: {layer}/ must not include {header}'
    for layer, used in sorted(unused):
        yield f'CMakeLists.txt: {layer}/ names {used}/, and includes nothing of it'


def namespace_breaches(sources: Sources) -> Iterator[str]:
    for path, text in sources.items():
        layer = folder_of(path)
        for name in re.findall(r'^namespace (stowage[\w:]*) \{', text, re.M):
            if layer not in VOCABULARY and name.split('::')[1:2] != [layer]:
                yield f'src/{path}: namespace {name} should be stowage::{layer}'


def cycles(graph: dict[str, set[str]]) -> Iterator[str]:
    """Each cycle is cut once it is reported, so that the next is found."""
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            graph[cycle[0]].discard(cycle[1])
            yield 'a cycle of includes: ' + ' -> '.join(cycle)


def module_graph(sources: Sources) -> dict[str, set[str]]:
    graph: dict[str, set[str]] = {}
    for path, text in sources.items():
        module = path.rpartition('.')[0]
        graph.setdefault(module, set()).update({header[:-2] for header in includes(text, sources)} - {module})
    return graph


def breaches(layers: Layers, sources: Sources) -> list[str]:
    return [*edge_breaches(layers, sources), *namespace_breaches(sources),
            *cycles({layer: set(uses) for layer, uses in layers.items()}), *cycles(module_graph(sources))]


def main() -> int:
    sources = {str(path.relative_to(ROOT / 'src')): path.read_text() for path in sorted(ROOT.glob('src/*/**/*.*'))}
    found = breaches(declared_layers((ROOT / 'CMakeLists.txt').read_text()), sources)
    for breach in found:
        print(breach, file=sys.stderr)
    return 1 if found else 0


if __name__ == '__main__':
    sys.exit(main())
