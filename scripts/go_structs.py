"""Reads the struct types of a 64-bit Go program from the tables that it keeps for reflection.

Neither OpenAPI nor the .proto files say which fields of the Kubernetes API are pointers or are omitted when empty.
The struct tags do, and they hold the protobuf field numbers too.
"""
import dataclasses
import pathlib
import re
import struct

POINTER, STRUCT = 22, 25  # reflect.Kind
# Offsets in the runtime's descriptor of a named struct.
KIND, NAME, FIELDS, PACKAGE, END = 23, 40, 56, 80, 96


@dataclasses.dataclass
class GoField:
    numbers: list[str]  # protobuf's, with those of the structs that it is inlined from
    pointer: bool
    always_written: bool


class GoProgram:
    def __init__(self, path: pathlib.Path) -> None:
        data = path.read_bytes()
        start, = struct.unpack_from('<Q', data, 0x28)
        count, names_index = struct.unpack_from('<HH', data, 0x3c)
        headers = [struct.unpack_from('<IIQQQQ', data, start + 64 * i) for i in range(count)]
        names = data[headers[names_index][4]:][:headers[names_index][5]]
        sections = {names[name:].split(b'\0')[0].decode(): (address, data[offset:offset + size])
                    for name, _, _, address, offset, size in headers[1:]}
        # A position-independent program keeps its types apart, and its pointers as relocations.
        self.base, types = sections.get('.data.rel.ro') or sections['.rodata']
        self.memory = bytearray(max(address + len(content) for address, content in sections.values()))
        for address, content in sections.values():
            self.memory[address:address + len(content)] = content
        for place, _, value in struct.iter_unpack('<QQQ', sections.get('.rela', (0, b''))[1]):
            struct.pack_into('<Q', self.memory, place, value)
        self.structs = {self.full_name(at): at for at in range(self.base, self.base + len(types) - END, 8)
                        if self.kind(at) == STRUCT and self.word(at + FIELDS) == at + END}

    def word(self, at: int, size: int = 8) -> int:
        return int.from_bytes(self.memory[at:at + size], 'little')

    def kind(self, at: int) -> int:
        return self.memory[at + KIND] & 31

    def text(self, at: int) -> tuple[str, int]:
        """A string after its length, and where it ends."""
        size = self.memory[at]
        if size >= 128:
            at += 1
            size = (size & 127) | self.memory[at] << 7
        return self.memory[at + 1:at + 1 + size].decode(errors='replace'), at + 1 + size

    def full_name(self, at: int) -> str:
        """As OpenAPI spells it: io.k8s.api.apps.v1.Deployment."""
        name, package = (self.text(self.base + self.word(at + offset, 4) + 1)[0] for offset in (NAME, PACKAGE))
        return package.replace('k8s.io', 'io.k8s').replace('/', '.') + '.' + name.split('.')[-1]

    def fields(self, at: int) -> dict[str, GoField]:
        """By their names in JSON."""
        found: dict[str, GoField] = {}
        for i in range(self.word(at + FIELDS + 8)):
            name, of_type = self.word(at + END + 24 * i), self.word(at + END + 24 * i + 8)
            tags = dict(re.findall(r'(\w+):"([^"]*)"', self.text(self.text(name + 1)[1])[0]))
            key, *options = tags.get('json', '-').split(',')
            numbers = tags.get('protobuf', '').split(',')[1:2]
            if key == '':
                # Inlined. apiVersion and kind, which travel in the envelope, get no number.
                for key, inner in self.fields(of_type).items():
                    found[key] = dataclasses.replace(inner, numbers=numbers and numbers + inner.numbers)
                continue
            omitted = 'omitzero' in options or ('omitempty' in options and self.kind(of_type) != STRUCT)
            found[key] = GoField(numbers, self.kind(of_type) == POINTER, not omitted)
        return found
