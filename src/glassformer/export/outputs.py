"""The output columns, which `predict` on the command line and every export share."""

from collections.abc import Iterable

SMALLEST_LOG = -700  # some engines raise an error where `exp` underflows


def output_names(classes: Iterable[object] | None) -> list[str]:
    labels = () if classes is None else classes
    return ["prediction", *(f"probability_{label}" for label in labels)]
