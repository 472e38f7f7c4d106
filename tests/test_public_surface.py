"""What public_surface.txt lists keeps working, unless CHANGELOG.md gives the upgrade step."""

from tests.surface import pinned, surface, unpinned


def test_what_was_released_is_still_there_with_its_default():
    lines = surface()
    # What was required may gain a default, since every call that worked still does.
    once_required = {line.partition(" = ")[0] + " required" for line in lines}
    assert sorted(pinned() - set(lines) - once_required) == []


def test_nothing_is_public_by_accident():
    assert unpinned() == [], "make these private, or pin them for good: see tests/surface.py"
