"""Make each lecture's deck from the slides that its chapters' authors wrote.

The slides of `08_stability.ipynb` are in `nbs/slides/stability.md`, which is Quarto's Markdown.
They borrow from the chapter what would otherwise go out of date:

    ![Caption](<some words of its fig-alt>)    the figure that the chapter stores
    $$ x $$ {#eq-a}                            a formula, with the chapter's number for it
    @eq-a, @thm-b, @wood2017                   (7.1), Theorem 7.1, Wood (2017)
"""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from tools.contents import Lecture, numbered_title
from tools.formulas import with_tags_outside
from tools.notebooks import NOTEBOOKS, chapter_name, read
from tools.references import BadReference, quoted

_FORMAT = {
    "theme": ["default", "../theme/slides.scss"],
    "css": "../theme/mathematics.css",
    "html-math-method": "mathml",
    "slide-number": True,
    "auto-stretch": False,
    "width": 1280,
    "height": 720,
}
_FIGURE = re.compile(r"^!\[(?P<caption>(?s:.*?))\]\(<(?P<words>.*)>\)$", re.MULTILINE)
_DESCRIPTION = re.compile(r"^#\| fig-alt: [\"']?(.*?)[\"']?$", re.MULTILINE)


def slide_file(chapter: Path, source: Path = NOTEBOOKS) -> Path:
    return source / "slides" / f"{chapter_name(chapter)}.md"


def _stored_figures(chapter: Path) -> Iterator[tuple[str, bytes]]:
    """The description and the first picture of each cell that has both."""
    for cell in read(chapter)["cells"]:
        outputs = [output.get("data", {}) for output in cell.get("outputs", [])]
        pictures = [data["image/png"] for data in outputs if "image/png" in data]
        if pictures and (description := _DESCRIPTION.search(cell["source"])):
            yield description[1], base64.b64decode("".join(pictures[0]))


def _with_figures(slides: str, chapter: Path, folder: Path) -> str:
    """Save the figures that the slides ask for in `folder`, and point the slides at them."""
    stored = list(_stored_figures(chapter))

    def show(match: re.Match[str]) -> str:
        found = [k for k, (description, _) in enumerate(stored) if match["words"] in description]
        if len(found) != 1:
            raise BadReference(
                f"slides/{chapter_name(chapter)}.md: <{match['words']}> is in the fig-alt of "
                f"{len(found)} stored figures of {chapter.name}, whose figures are:"
                + "".join(f"\n  {description}" for description, _ in stored)
            )
        description, picture = stored[found[0]]
        name = f"{chapter_name(chapter)}-{found[0]}.png"
        (folder / name).write_bytes(picture)
        alt = description.replace('"', "'")
        return f'::: picture\n![]({name}){{fig-alt="{alt}"}}\n\n{match["caption"]}\n:::'

    return _FIGURE.sub(show, slides)


def _write(
    deck: Path, title: str, subtitle: str, chapters: list[Path], source: Path
) -> Path | None:
    chapters = [chapter for chapter in chapters if slide_file(chapter, source).exists()]
    if not chapters:
        return None
    deck.parent.mkdir(exist_ok=True)
    front = {"title": title, "subtitle": subtitle, "format": {"revealjs": _FORMAT}}
    parts = [f"---\n{yaml.safe_dump(front)}---"]
    for chapter in chapters:
        slides = quoted(slide_file(chapter, source).read_text(encoding="utf-8"), chapter, source)
        link = f"[Read the chapter](../{chapter.with_suffix('.html').as_posix()})"
        parts.append(f"# {numbered_title(chapter, source)}\n\n{link}")
        parts.append(with_tags_outside(_with_figures(slides, source / chapter, deck.parent)))
    deck.write_text("\n\n".join(parts) + "\n", encoding="utf-8")
    return deck


def write_decks(lecture: Lecture, folder: Path, source: Path = NOTEBOOKS) -> dict[str, Path]:
    """Write a deck for the core chapters together, and one for each optional chapter.

    Returns each deck under its title. A chapter that has no slides is left out.
    """
    heading, deck = f"Lecture {lecture.number}: {lecture.title}", f"lecture-{lecture.number}.qmd"
    decks = {lecture.title: _write(folder / deck, heading, lecture.question, lecture.core, source)}
    for chapter in lecture.optional:
        deck = f"{chapter_name(chapter)}.qmd"
        decks[numbered_title(chapter, source)] = _write(
            folder / deck, heading, "An optional chapter", [chapter], source
        )
    return {name: deck for name, deck in decks.items() if deck}
