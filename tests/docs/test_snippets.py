import doctest

from helpers import ROOT


def test_the_python_page():
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    result = doctest.testfile(str(ROOT / "docs/python.md"), False, optionflags=flags)
    assert result.attempted > 30 and result.failed == 0
