"""Everything in public_surface.txt is promised to keep working. Add lines; never change one."""

from tests.surface import pinned, surface, unpinned


def test_what_was_released_is_still_there_with_its_default():
    assert sorted(pinned() - set(surface())) == []


def test_nothing_is_public_by_accident():
    assert unpinned() == [], "make these private, or pin them for good: see tests/surface.py"
