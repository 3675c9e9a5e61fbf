"""The decks take their figures and numbers from the chapters, and say so when one is gone."""

import base64

import pytest

from tools.contents import Lecture, lectures
from tools.notebooks import NOTEBOOKS, chapter_name, chapters, new_notebook, write
from tools.references import BadReference
from tools.slides import write_decks


@pytest.fixture
def deck(tmp_path):
    """Makes the deck of a lecture whose first chapter has these slides, and whose second none."""
    text = "# Bounds\n\n$$ x $$ {#eq-x} $$ y $$ {#eq-y}\n\n::: {#thm-a}\nIt holds.\n:::"
    chapter = new_notebook({"text": text})
    drawn = new_notebook(
        {"up": '#| fig-alt: "A rising line"', "down": "#| fig-alt: A falling line"}
    )
    for cell in drawn["cells"]:
        picture = base64.b64encode(cell["id"].encode()).decode()
        chapter["cells"].append(
            cell | {"cell_type": "code", "outputs": [{"data": {"image/png": picture}}]}
        )
    (tmp_path / "references.bib").write_text("@book{w, author={A Wood}, title={T}, year=2017}")
    (tmp_path / "slides").mkdir()

    def deck(slides, number=7):
        write(tmp_path / f"part/{number:02}_bounds.ipynb", chapter)
        write(tmp_path / "40_more.ipynb", new_notebook({"text": "# More"}))
        (tmp_path / "slides/bounds.md").write_text(slides)
        lecture = Lecture(1, "First", "Why?", chapters(tmp_path), [])
        return write_decks(lecture, tmp_path / "built", tmp_path)["First"].read_text()

    return deck


@pytest.mark.parametrize("number", [7, 12])
def test_slides_follow_the_chapters_number(deck, number):
    text = deck("## @thm-a\n\n$$ y' $$ {#eq-y}\n\nBy @eq-x and @w.", number)
    for part in [
        f"## Theorem {number}.1\n",
        f"[({number}.2)]{{.tag}}",
        f"By ({number}.1) and Wood",
    ]:
        assert part in text
    assert "More" not in text


def test_a_figure_is_found_by_its_description_and_has_the_slides_caption(deck, tmp_path):
    text = deck("## Down\n\n![It falls on $[0, 1]$.](<falling>)")
    (picture,) = (tmp_path / "built").glob("*.png")
    assert picture.read_bytes() == b"down"
    assert f'({picture.name}){{fig-alt="A falling line"}}\n\nIt falls on $[0, 1]$.' in text


@pytest.mark.parametrize(
    "slides, message",
    [
        ("![c](<line>)", "fig-alt of 2 stored figures"),
        ("![c](<circle>)", "(?s)fig-alt of 0 stored figures.*A rising line"),
        ("By @eq-gone.", "slides of .*eq-gone is a label in no notebook"),
        ("$$ z $$ {#eq-gone}", "eq-gone is a label in no notebook"),
    ],
)
def test_what_the_chapter_no_longer_has_is_named(deck, slides, message):
    with pytest.raises(BadReference, match=message):
        deck(slides)


@pytest.mark.parametrize("lecture", lectures(), ids=lambda lecture: lecture.title)
def test_the_courses_slides_match_their_chapters(lecture, tmp_path):
    for deck in write_decks(lecture, tmp_path).values():
        assert "\n## " in deck.read_text(encoding="utf-8")


def test_each_file_of_slides_or_unseen_inputs_names_one_chapter():
    names = [chapter_name(chapter) for chapter in chapters()]
    files = [*NOTEBOOKS.glob("slides/*.md"), *NOTEBOOKS.glob("marking/*.toml")]
    assert [path for path in files if names.count(path.stem) != 1] == []
