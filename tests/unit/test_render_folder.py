from provision.errors import StanforgeError
from provision.recipe import packages


def test_a_failed_render_leaves_nothing_and_can_run_again(stanforge, tmp_path, monkeypatch):
    def offline(lock):
        raise StanforgeError("Could not fetch it.", "Check the network.")

    monkeypatch.setattr(packages, "fetch", offline)
    (work := tmp_path / "work").mkdir()
    words = ("render", "--target", "pocl-cpu", "--out", work / "out")
    stanforge.in_process(*words, "--packages", status=1)
    assert not any(work.iterdir())
    stanforge.in_process(*words)
    assert (work / "out/Dockerfile").is_file()
