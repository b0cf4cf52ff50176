import re

from provision.doctor.findings import CODES
from provision.doctor.messages import known_messages
from tests.cli import CHECKOUT


def test_the_troubleshooting_page_has_a_line_for_each_code_and_for_no_other():
    page = (CHECKOUT / "docs/troubleshooting.md").read_text()
    assert sorted(re.findall(r"(?m)^- `([a-z\d-]+)`: ", page)) == sorted(CODES)


def test_known_messages_use_those_codes():
    for known in known_messages():
        assert {known["code"], *known.get("unless", ())} <= set(CODES)
