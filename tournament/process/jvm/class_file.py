"""Read and patch the constant pool of a Java class file (JVM specification, section 4.4)."""

import struct
from collections.abc import Collection, Iterator

_UTF8, _LONG, _DOUBLE, _CLASS, _STRING = 1, 5, 6, 7, 8
_MEMBER_TAGS = (9, 10, 11)  # field, method and interface method
_SIZE_BY_TAG = {3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 18: 4}
_COUNT_OFFSET = 8
# What the methods of `ClassFile` raise for a malformed file or an unsupported constant.
FORMAT_ERRORS = (KeyError, IndexError, struct.error)


class ClassFile:
    def __init__(self, content: bytes) -> None:
        self._content = content
        self._entries: dict[int, tuple[int, int]] = {}  # (tag, offset of the body) by index
        self.texts: dict[int, str] = {}  # all names, descriptors and string literals, by index
        self._entry_count = self._read_u2(_COUNT_OFFSET)
        index, offset = 1, _COUNT_OFFSET + 2
        while index < self._entry_count:
            tag, offset = content[offset], offset + 1
            self._entries[index] = tag, offset
            size = 2 + self._read_u2(offset) if tag == _UTF8 else _SIZE_BY_TAG[tag]
            if tag == _UTF8:
                self.texts[index] = content[offset + 2 : offset + size].decode(errors="replace")
            index += 2 if tag in (_LONG, _DOUBLE) else 1
            offset += size
        self._pool_end = offset

    def list_string_literals(self) -> list[str]:
        return [self._read_text(offset) for tag, offset in self._entries.values() if tag == _STRING]

    def list_members(self) -> list[str]:
        """Return each field or method that the class uses, as `owner.name:descriptor`."""
        return [member for member, _ in self._iter_members()]

    def redirect_members(self, members: Collection[str], new_owner: str) -> bytes:
        """Return the file with each `owner.name` in `members` looked up in `new_owner` instead."""
        patched = bytearray(self._content)
        for member, offset in self._iter_members():
            if member.partition(":")[0] in members:
                struct.pack_into(">H", patched, offset, self._entry_count + 1)
        struct.pack_into(">H", patched, _COUNT_OFFSET, self._entry_count + 2)
        patched[self._pool_end : self._pool_end] = (
            struct.pack(">BH", _UTF8, len(new_owner))
            + new_owner.encode()
            + struct.pack(">BH", _CLASS, self._entry_count)
        )
        return bytes(patched)

    def _iter_members(self) -> Iterator[tuple[str, int]]:
        for tag, offset in self._entries.values():
            if tag in _MEMBER_TAGS:
                owner = self._read_text(self._entries[self._read_u2(offset)][1])
                signature_offset = self._entries[self._read_u2(offset + 2)][1]
                name, descriptor = map(self._read_text, (signature_offset, signature_offset + 2))
                yield f"{owner}.{name}:{descriptor}", offset

    def _read_text(self, offset: int) -> str:
        return self.texts[self._read_u2(offset)]

    def _read_u2(self, offset: int) -> int:
        return int(struct.unpack_from(">H", self._content, offset)[0])
