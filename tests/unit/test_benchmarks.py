from benchmarks.fits import plot
from tests.cli import CHECKOUT


def test_the_readmes_plot_shows_the_saved_results():
    assert (CHECKOUT / "docs/fits.svg").read_text() == plot.draw() + "\n"
