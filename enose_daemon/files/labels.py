"""The names of analytes, as people type them."""

import unicodedata

_CLEAN_AIR = frozenset({"blank", "air", "clean air", "zero air", "none"})


def label_key(name: str) -> str:
    """The same for every spelling of one name."""
    return unicodedata.normalize("NFKC", name).casefold()


def is_clean_air(name: str) -> bool:
    return label_key(name).replace("_", " ").replace("-", " ") in _CLEAN_AIR


def one_spelling(names: list[str]) -> list[str]:
    """Each name as it was first spelled."""
    first: dict[str, str] = {}
    return [first.setdefault(label_key(name), name) for name in names]
