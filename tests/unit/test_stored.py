from dataclasses import dataclass
from typing import Literal, TypedDict

import pytest

from provision import stored


class Launches(TypedDict):
    count: int


@dataclass(frozen=True)
class Answer:
    kind: Literal["CPU", "GPU"]
    gradient: list[float]
    names: tuple[str, ...] = ()
    launches: Launches | None = None
    fp64: bool = False


def test_json_is_read_into_its_type_and_unknown_keys_are_ignored():
    text = (
        '[{"kind": "GPU", "gradient": [1, 2.5], "names": ["a"], "launches": {"count": 3}, "x": 0}]'
    )
    assert stored.from_json(list[Answer], text) == [Answer("GPU", [1, 2.5], ("a",), {"count": 3})]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("{", "line 1"),
        ("[]", "wrong value"),
        ('{"gradient": []}', "'kind'"),
        ('{"kind": "TPU", "gradient": []}', "'kind'"),
        ('{"kind": "GPU", "gradient": {}}', "'gradient'"),
        ('{"kind": "GPU", "gradient": ["1"]}', "'gradient'"),
        ('{"kind": "GPU", "gradient": [], "names": "abc"}', "'names'"),
        ('{"kind": "GPU", "gradient": [], "fp64": "false"}', "'fp64'"),
        ('{"kind": "GPU", "gradient": [], "launches": {"count": true}}', "'count'"),
    ],
)
def test_json_of_another_shape_is_refused(text, named):
    with pytest.raises(ValueError, match=named):
        stored.from_json(Answer, text)
