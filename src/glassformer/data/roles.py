"""Columns of X that are not features."""

from dataclasses import dataclass

from glassformer.data.names import Name


@dataclass(frozen=True)
class Roles:
    """The name of the column in each role. Only exposure and offset are needed at predict."""

    exposure: Name | None = None
    offset: Name | None = None
    groups: Name | None = None
    time: Name | None = None

    @property
    def at_predict(self) -> "Roles":
        return Roles(self.exposure, self.offset)

    def given(self) -> dict[str, Name]:
        return {role: name for role, name in vars(self).items() if name is not None}
