from stanforge_inside.models.notices import gist, verdict


def test_chains_that_differ_only_in_their_numbers_give_one_notice():
    notice = "stanforge: its derivative by parameter {}, {}, differs from Stan's, {}."
    assert gist(notice.format(3, "-1.5e-07", 12)) == gist(notice.format(14, 2.25, 0.5)) != ""


def test_notices_about_other_lines_or_variables_are_other_notices():
    causes = ("line 12", "line 14", "m.stan:12", "m.stan:13", "r_1", "r_2")
    assert len({gist(f"stanforge: it is about {each}.") for each in causes}) == len(causes)


def test_a_verdict_is_an_error_and_no_notice():
    text = "stanforge: the results of this run cannot be trusted: a cause.\nA remedy."
    assert verdict(f"Iteration: 1\nstanforge: a notice.\n{text}\n") == text
    assert gist(text) == gist("Exception: stanforge: a message") == ""
