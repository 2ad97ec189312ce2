import re
from pathlib import Path

from opcore_numpy import kit


def test_only_a_pure_function_is_thread_safe_by_default():
    class Stateful:
        def __call__(self, x):
            return x

    def function(x):
        return x

    assert kit.kernel("A")(function).thread_safe
    assert kit.kernel("B")(kit.kernel("A")(function)).thread_safe
    assert not kit.kernel("A", pure=False)(function).thread_safe
    assert not kit.kernel("A")(Stateful).thread_safe


def test_the_manual_has_every_name():
    page = (Path(__file__).parents[3] / "docs" / "kit.md").read_text()
    assert set(kit.__all__) <= set(re.findall(r"`(\w+)", page))
