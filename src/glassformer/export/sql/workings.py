"""Intermediate SQL expressions, arranged in as few stages as their dependencies allow."""

import re
from collections.abc import Collection

from glassformer.export.sql.dialect import Stage

_NAME = re.compile(r"\b[a-z]+_\w+")


class Workings:
    """A name that a later step reads has an underscore, as `value_3_digits` has."""

    def __init__(self) -> None:
        self._stages: list[dict[str, str]] = [{}]
        self._made_in: dict[str, int] = {}
        self._last_read_in: dict[str, int] = {}

    def read(self, name: str, value: str) -> str:
        """A step that reads the user's table, and no other step."""
        self._stages[0][name], self._made_in[name] = value, 0
        return name

    def add(self, name: str, value: str) -> str:
        """A step that reads earlier steps. A user's text that looks like one costs only time."""
        needed = self._made_in.keys() & _NAME.findall(value)
        stage = 1 + max((self._made_in[each] for each in needed), default=0)
        if stage == len(self._stages):
            self._stages.append({})
        self._stages[stage][name], self._made_in[name] = value, stage
        for each in needed:
            self._last_read_in[each] = max(stage, self._last_read_in.get(each, 0))
        return name

    def stages(self, name: str, wanted: Collection[str]) -> list[Stage]:
        """The last of them has every wanted column."""
        last_read = self._last_read_in | dict.fromkeys(wanted, len(self._stages))
        return [
            Stage(
                f"{name}_{k + 1}",
                columns,
                [step for step, made in self._made_in.items() if made < k < last_read.get(step, 0)],
            )
            for k, columns in enumerate(self._stages)
        ]
