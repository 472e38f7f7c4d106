"""Upgrading older model files, one format version at a time."""

import re

from glassformer.storage.archive import Arrays, Format, Json

_LINKS_IN_2 = {
    "gaussian": "identity",
    "poisson": "log",
    "gamma": "log",
    "tweedie": "log",
    "binary": "logit",
    "multiclass": "softmax",
}


def _from_1_to_2(content: Json, arrays: Arrays) -> tuple[Json, Arrays]:
    """Version 1 had no pairs, bands, constraints or edits, and its networks read every feature."""
    parameters = content["parameters"] | {"pairs": 0, "bands": False}
    remainder = content["remainder"]
    if remainder is not None:
        network = remainder["network"] | {"summary": False}
        features = list(range(len(arrays["tables/steps"])))
        remainder = remainder | {"features": features, "network": network, "float64": True}
    if parameters.get("network") is not None:
        parameters["network"]["value"]["summary"] = False
    added: Json = {name: [] for name in ("tests", "linear_scores", "monotone", "edits")}
    added |= {"parameters": parameters, "remainder": remainder, "distillation": None}
    return content | added, arrays


def _from_2_to_3(content: Json, arrays: Arrays) -> tuple[Json, Arrays]:
    """Version 2 left a family to be told from its power and classes, and had some other names.

    Its networks had tokens of full width, and no waves.
    """
    content = dict(content)
    name, power, classes = (content.pop(key) for key in ("family", "power", "classes"))
    parameters = {} if power is None else {"power": power}
    if classes is not None:
        parameters = {"labels": classes["labels"], "label_type": classes["dtype"]}
    content["family"] = {"name": name, "link": _LINKS_IN_2[name], "parameters": parameters}
    wide = {"token_width": None, "periodic": False}
    if content["remainder"] is not None:
        content["remainder"]["network"] |= wide
    if content["parameters"].get("network") is not None:
        content["parameters"]["network"]["value"] |= wide
    content["description"] = {
        key: content.pop(key) for key in ("estimator", "parameters", "release")
    }
    for feature in content["schema"]["features"]:
        feature["written_as"] = feature.pop("habit")
    return content, {re.sub("/reference$", "/centre", name): x for name, x in arrays.items()}


def _from_3_to_4(content: Json, arrays: Arrays) -> tuple[Json, Arrays]:
    """Version 3 kept every digit of a survival time."""
    if baseline := content["family"]["parameters"].get("baseline"):
        baseline["times"] = [float(f"{time:.10g}") for time in baseline["times"]]
        baseline["end"] = float(f"{baseline['end']:.10g}")
    return content, arrays


MODEL = Format("model", migrations=(_from_1_to_2, _from_2_to_3, _from_3_to_4))
