import pytest

START = "# stan_version_major = 2\n# model = m_model\n"
DEVICE = "# opencl_platform_name = NVIDIA CUDA\n# opencl_device_name = NVIDIA T4\n"
DRAWS = "lp__,theta\n-7.1,0.25\n"
OFFLOADED = f"{START}{DEVICE}# stancflags = --name=m --use-opencl\n{DRAWS}"


@pytest.fixture
def explain(stanforge, tmp_path):
    def run(text):
        (tmp_path / "fit.csv").write_bytes(text.encode())
        return stanforge.in_process.json("explain", "--fit", tmp_path / "fit.csv")

    return run


@pytest.mark.parametrize(
    ("text", "offloaded", "device"),
    [
        (OFFLOADED + DRAWS * 500_000, True, "NVIDIA T4"),
        ("\ufeff" + OFFLOADED.replace("\n", ",,\r\n"), True, "NVIDIA T4"),
        (f"{START}{DEVICE}# stancflags = --name=m\n{DRAWS}", False, "NVIDIA T4"),
        (f"{START}# stancflags = \n{DRAWS}", False, None),
        (f"{START}{DEVICE}{DRAWS}", None, "NVIDIA T4"),
        (OFFLOADED[: OFFLOADED.index("--use")], None, "NVIDIA T4"),
    ],
    ids=["large", "resaved", "named but unused", "plain", "old", "cut"],
)
def test_only_the_flag_shows_that_a_fit_was_built_to_offload(explain, text, offloaded, device):
    found = explain(text)
    assert (found["offloaded"], found["device"]) == (offloaded, device)


def test_a_cpu_device_is_called_one(explain):
    assert "not a GPU" in explain(OFFLOADED.replace("NVIDIA T4", "pthread-Xeon"))["reason"]


def test_draws_with_no_comments_are_refused(stanforge):
    assert "comments" in stanforge.in_process("explain", "--fit", "-", input=DRAWS, status=2).stderr
