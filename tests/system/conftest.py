import pytest


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_users_folders(stanforge):
    """Asking for `stanforge` is what points this process at the tests' own."""
