"""Every public name has an entry and an example in the reference, and the README's code runs."""

import inspect
import re

import pytest

import jacobi_nb
import jacobi_nb.plots
from benchmarks import headlines
from tools.notebooks import ROOT, read
from tools.pages import SHOW_DOC, documented_names

ENTRIES = {name.rpartition(".")[2]: page for name, page in documented_names().items()}


def public_names():
    for thing in (jacobi_nb.plots, *(getattr(jacobi_nb, name) for name in jacobi_nb.__all__)):
        if inspect.ismodule(thing):
            yield from thing.__all__
            continue
        yield thing.__name__
        if hasattr(thing, "fit") and hasattr(thing, "get_params"):
            for name, method in inspect.getmembers(thing, inspect.isfunction):
                if not name.startswith("_") and method.__module__.startswith("jacobi_nb"):
                    yield name


@pytest.mark.parametrize("name", sorted(set(public_names())))
def test_name_has_an_entry_and_an_example(name):
    assert name in ENTRIES
    code = [cell["source"] for cell in read(ENTRIES[name])["cells"] if cell["cell_type"] == "code"]
    examples = [
        c for c in code if not SHOW_DOC.search(c) and not re.match(r"#\| export|from |import ", c)
    ]
    assert any(re.search(rf"\b{name}\b", example) for example in examples)


def test_readme_example_prints_what_the_readme_shows(capsys):
    blocks = r"```python\n(.*?)```\s+```text\n(.*?)```"
    [(example, shown)] = re.findall(blocks, (ROOT / "README.md").read_text("utf-8"), re.S)
    exec(example, {})
    assert capsys.readouterr().out.split() == shown.split()


@pytest.mark.parametrize("page", ["README.md", "CONTRIBUTING.md", "CHANGELOG.md"])
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", (ROOT / page).read_text("utf-8"))
    assert targets and [target for target in targets if not (ROOT / target).exists()] == []


def test_readme_gives_the_stored_results():
    advice = "Paste in the output of python -m benchmarks.headlines."
    assert headlines.markdown() in (ROOT / "README.md").read_text("utf-8"), advice
