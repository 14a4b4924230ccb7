"""`sandboxed.py UNIT COMMAND...` runs a command under a unit's environment and seccomp filters.

These are the filters that systemd makes of SystemCallFilter, MemoryDenyWriteExecute and
RestrictAddressFamilies. The unit's mounts and device policy need systemd itself.
"""

import ctypes
import errno
import mmap
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

ALLOW, FAIL_WITH = 0x7FFF0000, 0x00050000
EQUAL, MASKED_EQUAL = 4, 7
seccomp = ctypes.CDLL("libseccomp.so.2")
seccomp.seccomp_init.restype = ctypes.c_void_p


class Comparison(ctypes.Structure):
    _fields_ = (
        ("argument", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("first", ctypes.c_uint64),
        ("second", ctypes.c_uint64),
    )


@contextmanager
def loaded_filter(default):
    context = ctypes.c_void_p(seccomp.seccomp_init(default))

    def add(action, call, *comparisons):
        if (number := seccomp.seccomp_syscall_resolve_name(call.encode())) >= 0:
            array = (Comparison * len(comparisons))(*comparisons)
            assert seccomp.seccomp_rule_add_array(context, action, number, len(array), array) == 0

    yield add
    assert seccomp.seccomp_load(context) == 0


def system_call_groups():
    listing = subprocess.run(["systemd-analyze", "syscall-filter"], capture_output=True, text=True)
    groups = {}
    for line in listing.stdout.splitlines():
        if line.startswith("@"):
            members = groups[line.strip()] = []
        elif line.startswith(" ") and "#" not in line:
            members.append(line.strip())
    return groups


def expanded(names, groups):
    members = (expanded(groups[name], groups) if name in groups else {name} for name in names)
    return set().union(*members)


def confine(unit):
    def values(key):
        return [line.partition("=")[2] for line in unit if line.startswith(f"{key}=")]

    os.environ.update(pair.split("=", 1) for line in values("Environment") for pair in line.split())
    groups, allowed = system_call_groups(), set()
    for line in values("SystemCallFilter"):
        calls = expanded(line.removeprefix("~").split(), groups)
        allowed = allowed - calls if line.startswith("~") else allowed | calls
    families = {getattr(socket, name) for name in values("RestrictAddressFamilies")[0].split()}
    with loaded_filter(ALLOW) as add:
        for family in set(range(64)) - families:
            add(FAIL_WITH | errno.EAFNOSUPPORT, "socket", (0, EQUAL, family, 0))
        if values("MemoryDenyWriteExecute") == ["yes"]:
            execute, both = mmap.PROT_EXEC, mmap.PROT_EXEC | mmap.PROT_WRITE
            for call, bits in ("mmap", both), ("mprotect", execute), ("pkey_mprotect", execute):
                add(FAIL_WITH | errno.EPERM, call, (2, MASKED_EQUAL, bits, bits))
    with loaded_filter(FAIL_WITH | errno.EPERM) as add:
        for call in allowed:
            add(ALLOW, call)


if __name__ == "__main__":
    confine(Path(sys.argv[1]).read_text().splitlines())
    os.execv(sys.argv[2], sys.argv[2:])
