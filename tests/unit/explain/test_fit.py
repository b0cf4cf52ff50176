import json
import re

import pytest

from stanforge_inside import reports

START = "# stan_version_major = 2\n# model = m_model\n"
DEVICE = "# opencl_platform_name = NVIDIA CUDA\n# opencl_device_name = NVIDIA T4\n"
DRAWS = "lp__,theta\n-7.1,0.25\n"
OFFLOADED = f"{START}{DEVICE}# stancflags = --name=m --use-opencl\n{DRAWS}"


def report(share, evaluations):
    place = {"file": "m.stan", "line": 12, "cause_file": "m.stan", "cause_line": 9}
    work = {"share": 1, "device": share, "rows": [5000], "reason": 'it prints "a, b"'}
    return json.dumps(
        {"device_share": share, "evaluations": evaluations, "statements": [place | work]}
    )


RAN = f"# stanforge: {report(0.75, 40)}\n"


@pytest.fixture
def explain(stanforge, tmp_path):
    def run(text, encoding="utf-8"):
        (tmp_path / "fit.csv").write_bytes(text.encode(encoding))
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


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (OFFLOADED + RAN, "utf-8"),
        (OFFLOADED + RAN.strip(), "utf-8"),
        (OFFLOADED + RAN + "#  Log probability=-3\n", "utf-8"),
        (OFFLOADED + DRAWS * 200_000 + RAN, "utf-16"),
        ((OFFLOADED + RAN).replace("\n", ",,\r\n"), "utf-8-sig"),
    ],
    ids=["plain", "no last newline", "diagnose", "large", "padded"],
)
def test_the_report_tells_what_ran(explain, text, encoding):
    found = explain(text, encoding)
    assert (found["offloaded"], found["device_share"]) == (True, 0.75)
    assert "75% of a gradient's work" in found["reason"]
    assert found["work"][0]["reason"].endswith('because it prints "a, b" (m.stan:9).')


def test_a_large_file_on_standard_input(stanforge):
    text = OFFLOADED + DRAWS * 200_000 + RAN
    assert stanforge.json("explain", "--fit", "-", input=text)["device_share"] == 0.75


def test_a_fit_that_launched_nothing_was_not_offloaded(explain):
    found = explain(f"{OFFLOADED}# stanforge: {report(0.75, 0)}\n")
    assert (found["offloaded"], found["device_share"]) == (False, 0)


@pytest.mark.parametrize("end", ["", RAN[:70], "# stanforge: []\n", RAN.replace("0.75", "NaN")])
def test_a_file_with_no_whole_report_cannot_tell(explain, end):
    found = explain(OFFLOADED + end)
    assert found["device_share"] is None
    assert "cannot tell" in found["reason"]


@pytest.mark.parametrize(
    ("chains", "used", "words"),
    [
        ([report(0.999, 5)] * 2, True, "ran 99% of a gradient's work there."),
        ([report(0.002, 5), report(0, 0), ""], True, "ran under 1% .* in 1 of 3 chains"),
        ([report(0, 0)] * 2, False, "launched no kernel"),
        ([report(0, 0), ""], None, "cannot tell"),
        ([], None, "cannot tell"),
    ],
)
def test_every_chain_counts(chains, used, words):
    answer, line = reports.used_device("T4", chains)
    assert answer is used
    assert re.search(words, line)


def test_a_cpu_device_is_called_one(explain):
    assert "not a GPU" in explain(OFFLOADED.replace("NVIDIA T4", "pthread-Xeon"))["reason"]


def test_draws_with_no_comments_are_refused(stanforge):
    assert "comments" in stanforge.in_process("explain", "--fit", "-", input=DRAWS, status=2).stderr
