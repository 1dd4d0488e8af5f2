#!/usr/bin/env python3
"""Fails when a folder under src/ includes one that CMakeLists.txt does not link it to."""
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def allowed_layers() -> dict[str, set[str]]:
    allowed: dict[str, set[str]] = {}
    for name, links in re.findall(r'^stowage_layer\((\w+)([^)]*)\)', (ROOT / 'CMakeLists.txt').read_text(), re.M):
        allowed[name] = {name}.union(*(allowed[below] for below in re.findall(r'stowage_(\w+)', links)))
    return allowed


def main() -> int:
    allowed = allowed_layers()
    breaches = [f'{path.relative_to(ROOT)}: {layer}/ must not include {used}/'
                for layer in allowed
                for path in sorted((ROOT / 'src' / layer).rglob('*.*'))
                for used in re.findall(r'^#include "(\w+)/', path.read_text(), re.M)
                if used in allowed and used not in allowed[layer]]
    for breach in breaches:
        print(breach, file=sys.stderr)
    return 1 if breaches else 0


if __name__ == '__main__':
    sys.exit(main())
