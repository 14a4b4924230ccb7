"""The names of analytes, as people type them."""

import re
import unicodedata
from collections import Counter

_CLEAN_AIR = frozenset({"blank", "air", "clean air", "zero air", "none", "no gas", "nogas"})


def label_key(name: str) -> str:
    """The same for every spelling of one name."""
    key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
    return re.sub(r"^(\d+)\.0$", r"\1", key)


def is_clean_air(name: str) -> bool:
    return label_key(name).replace("_", " ").replace("-", " ") in _CLEAN_AIR


def one_spelling(names: list[str]) -> list[str]:
    """Each name in its commonest spelling or, of those, the plainest."""
    counts = Counter(names)
    ranked = sorted(counts, key=lambda name: (counts[name], -len(name.encode()), name))
    best = {label_key(name): name for name in ranked}
    spellings = {name: best[label_key(name)] for name in counts}
    return [spellings[name] for name in names]
