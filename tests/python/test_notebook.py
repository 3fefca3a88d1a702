"""Runs the example notebook in a kernel, as a user does."""

import re

import nbclient
import nbformat
import pytest

from support.paths import ROOT

LAST_CELL = """import sys, time
assert not {"cshogi", "rsshogi", "shogi", "pyffish"} & sys.modules.keys()

def slow_games():
    for _ in range(3):
        time.sleep(0.5)
        yield from ["startpos moves 7g7f resign"] * 2000

kifuset.check(slow_games())
"""


@pytest.mark.slow
def test_the_notebook_trains_a_network_and_draws_its_mistakes(tmp_path):
    notebook = nbformat.read(ROOT / "examples/mistakes.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(LAST_CELL))
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    text = "".join(output.get("text", "") for output in outputs)
    shown = [kind for output in outputs for kind in output.get("data", {})]
    assert (shown.count("image/svg+xml"), shown.count("text/html")) == (11, 1)
    assert len(re.findall(r"in game \d+, with the result", text)) == 10
    # A random legal move is right in about one position of ten.
    assert float(re.search(r"accuracy (.*)%", text)[1]) > 25
    assert re.search(r"\rcheck: [\d,]+ games", text)
