from provision.model.host_limit import host_limit
from tests.cli import CHECKOUT


def test_the_docs_give_the_limit_that_the_library_has():
    limits = f"has over {host_limit()} elements, or {host_limit(of_prior=True)} for a prior"
    assert limits in (CHECKOUT / "docs/explain.md").read_text()
