import pytest

from tools.notebooks import new_notebook, read, write
from tools.references import BadReference, resolve

BIBLIOGRAPHY = r"""
@book{szego1975, author = {Szeg{\H{o}}, G{\'a}bor}, title = {Orthogonal Polynomials}, year = 1975}
@article{golub1969, author = {Golub, G. and Welsch, J.}, title = {Rules}, year = 1969}
"""


@pytest.fixture
def resolved(tmp_path):
    (tmp_path / "references.bib").write_text(BIBLIOGRAPHY)

    def resolved(texts):
        for name, text in texts.items():
            write(tmp_path / f"{name}.ipynb", new_notebook({"text": text}))
        resolve(tmp_path)
        return [read(tmp_path / f"{name}.ipynb")["cells"][0]["source"] for name in texts]

    return resolved


@pytest.mark.parametrize(
    "written, expected",
    [
        ("by @szego1975.", "by [Szegő (1975)](references.ipynb#ref-szego1975)."),
        (
            "[see @golub1969, p. 3; -@szego1975]",
            "(see [Golub and Welsch 1969](references.ipynb#ref-golub1969), p. 3; "
            "[1975](references.ipynb#ref-szego1975))",
        ),
        (
            "$$ x $$ $$ y $$ {#eq-y} by @eq-y. @eq-y holds",
            r'$$ x $$ <a id="eq-y"></a>$$ y \tag{7.1} $$ by [(7.1)](#eq-y). '
            "Equation [(7.1)](#eq-y) holds",
        ),
        (
            "::: {#thm-a}\n## Stability\nIf $x$,\n\nthen.\n:::\n\n**Theorem.** By @thm-a.",
            '<div class="statement">\n\n<a id="thm-a"></a>**Theorem 7.1 (Stability).** If $x$,\n\n'
            "then.\n\n</div>\n\n**Theorem 7.2.** By [Theorem 7.1](#thm-a).",
        ),
        ("**Theorem 2.** Of the paper.",) * 2,
        ("`@njit`, $A @b$, a@b.org\n```\n@cache\n$$\n```",) * 2,
    ],
)
def test_rewriting_and_that_a_second_run_changes_nothing(resolved, written, expected):
    assert resolved({"07_a": written}) == [expected]
    assert resolved({"07_a": expected}) == [expected]


def test_references_follow_an_equation_that_moves(resolved, tmp_path):
    first, second = resolved({"07_a": "$$ y $$ {#eq-y}", "part/08_b": "see @eq-y"})
    assert second == "see [(7.1)](../07_a.ipynb#eq-y)"
    (tmp_path / "07_a.ipynb").unlink()
    first, second = resolved({"part/09_a": "$$ x $$ {#eq-x}\n\n" + first, "part/08_b": second})
    assert first.endswith(r"$$ y \tag{9.2} $$") and second == "see [(9.2)](09_a.ipynb#eq-y)"


@pytest.mark.parametrize(
    "text, message",
    [
        ("[@nobody2000]", "nobody2000 is not in references.bib"),
        ("[Gone (2000)](references.ipynb#ref-gone2000)", "gone2000 is not in references.bib"),
        ("@eq-lost", "eq-lost is a label in no notebook"),
        ("$$ x $$ {#eq-x} $$ y $$ {#eq-x}", "two things are labelled eq-x"),
        ("$$ x $$ {#eq-x} $\\text{by @eq-x}$", "@eq-x would be shown as it is"),
        ("`@golub1969`", "@golub1969 would be shown as it is"),
        ("$x$ {#eq-x}", "labels no displayed equation"),
    ],
)
def test_a_bad_reference_is_named_and_nothing_is_written(resolved, tmp_path, text, message):
    with pytest.raises(BadReference, match=f"08_b.ipynb: .*{message}"):
        resolved({"07_a": "@szego1975", "08_b": text})
    assert read(tmp_path / "07_a.ipynb")["cells"][0]["source"] == "@szego1975"


def test_a_key_in_a_code_cell_is_refused(resolved, tmp_path):
    code = '@cache\ndef f():\n    """By @eq-x."""'
    write(tmp_path / "08_b.ipynb", new_notebook({"blank": code}, "code"))
    with pytest.raises(BadReference, match="^08_b.ipynb: @eq-x would be shown as it is[^\n]*$"):
        resolved({"07_a": "$$ x $$ {#eq-x}"})
