"""Outlook's messages, and the container that they are saved in."""

import struct

_SECTOR, _END, _FREE, _TABLE = 4096, 0xFFFFFFFE, 0xFFFFFFFF, 0xFFFFFFFD
_SMALL_SECTOR = 64


def properties(values, header=8, **storages):
    """A message, recipient or attachment, from its properties by number."""
    members, fixed = dict(storages), bytes(header)
    for key, value in values.items():
        if isinstance(value, int):
            fixed += struct.pack("<HH4xQ", 3, key, value)
        elif isinstance(value, str):
            members[f"__substg1.0_{key:04X}001F"] = value.encode("utf-16-le")
        else:
            members[f"__substg1.0_{key:04X}{'000D' if isinstance(value, dict) else '0102'}"] = value
    return members | {"__properties_version1.0": fixed}


def message(values, recipients=(), attachments=(), header=32):
    storages = {f"__recip_version1.0_#{n:08X}": properties(each) for n, each in enumerate(recipients)}
    storages |= {f"__attach_version1.0_#{n:08X}": properties(each) for n, each in enumerate(attachments)}
    return properties({0x001A: "IPM.Note"} | values, header, **storages)


def compound(members):
    """From a dictionary of streams, each under 4,096 bytes, and of further such dictionaries."""
    entries, small, small_table = [["Root Entry", 5, _FREE, _FREE, _END, 0]], bytearray(), []

    def add(parent, storage):
        for name, content in storage.items():
            entries.append(entry := [name, 1 if isinstance(content, dict) else 2, parent[3], _FREE, _END, 0])
            parent[3] = len(entries) - 1
            if isinstance(content, dict):
                add(entry, content)
            elif content:
                assert len(content) < _SECTOR
                entry[4:] = len(small_table), len(content)
                small.extend(_chained(content, _SMALL_SECTOR, small_table))

    add(entries[0], members)
    table = [_TABLE]
    entries[0][4:] = 1, len(small)
    body = _chained(bytes(small), _SECTOR, table)
    small_table_start = len(table)
    body += _chained(_packed(small_table), _SECTOR, table)
    directory_start = len(table)
    listing = b"".join(
        struct.pack("<64sHBBIII36xIQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, _FREE, *rest)
        for name, kind, *rest in entries
    )
    body += _chained(listing, _SECTOR, table)
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack("<16x5H6x", 62, 4, 0xFFFE, 12, 6)
    header += struct.pack("<9I", 1, 1, directory_start, 0, _SECTOR, small_table_start, 1, _END, 0)
    return (header + _packed([0])[:436]).ljust(_SECTOR, b"\0") + _packed(table) + body


def _chained(data, size, table):
    count = -(-len(data) // size)
    table += [*range(len(table) + 1, len(table) + count), _END]
    return data.ljust(count * size, b"\0")


def _packed(table):
    return struct.pack(f"<{len(table)}I", *table).ljust(_SECTOR, b"\xff")
