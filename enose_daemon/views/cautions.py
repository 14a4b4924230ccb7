"""What an operator should know about an instrument besides its reading and its alarms."""

from collections.abc import Mapping
from typing import Any

from enose_daemon.alarms.duration import exact_duration


def cautions(status: Mapping[str, Any]) -> list[str]:
    notes = []
    if status.get("baseline") == "unverified":
        notes.append("The baseline is unverified. When the air is clean, run `enose zero`.")
    if names := status.get("no_limit"):
        notes.append(f"No limit is set for {', '.join(names)}.")
    return notes


def describe_limit(limit: Mapping[str, Any]) -> str:
    mean = f" ({exact_duration(limit['window'])} mean)" if limit.get("window") else ""
    return f"{limit['above']:g}{mean}"
