"""A build's log and its message do not depend on how the output was cut into pieces."""

import pytest

from provision.build_log import log_folder, open_log

PRINTED = (
    "==> Installing packages\n"
    "all is well\n"
    "==> Compiling\n"
    "Linking zlib\n"
    "\n"
    "cache.c:1:1: error: unknown type name\n"
    "1 error generated."
)


def logged():
    (path,) = log_folder().iterdir()
    return path.read_text()


@pytest.mark.parametrize("size", [1, 2, 7, len(PRINTED)])
def test_a_failure_shows_the_whole_lines_of_its_step(size):
    with open_log("test") as log:
        for start in range(0, len(PRINTED), size):
            log.write(PRINTED[start : start + size])
        problem = log.failure().problem
    assert problem.splitlines() == [
        "The build failed at 'Compiling':",
        "    cache.c:1:1: error: unknown type name",
        "    1 error generated.",
    ]
    assert logged() == PRINTED + "\n"


def test_a_line_with_no_end_is_kept_and_hides_no_step():
    with open_log("test") as log:
        log.write("half")
        log.step("Next")
        log.write("the last words")
    assert logged() == "half\n==> Next\nthe last words\n"
