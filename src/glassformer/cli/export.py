"""glassformer export"""


def export() -> None:
    raise NotImplementedError
