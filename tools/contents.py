"""The lectures, the sidebars and the syllabus's table, all from nbs/contents.yml."""

from __future__ import annotations

from pathlib import Path
from string import ascii_lowercase
from typing import Any, NamedTuple

import yaml

from tools.notebooks import NOTEBOOKS, chapter_number, chapters, fill, pages, read, title, write


class Lecture(NamedTuple):
    number: int
    title: str
    question: str
    core: list[Path]
    optional: list[Path]


def plan(folder: Path = NOTEBOOKS) -> dict[str, Any]:
    return yaml.safe_load((folder / "contents.yml").read_text(encoding="utf-8"))


def lectures(folder: Path = NOTEBOOKS) -> list[Lecture]:
    rows = plan(folder)["lectures"]
    named = {str(number) for row in rows for number in row["core"] + row.get("optional", [])}
    # Chapter 12a goes with chapter 12, unless the plan gives it a place of its own.
    places = {
        page: number if number in named else number.rstrip(ascii_lowercase)
        for page in chapters(folder)
        for number in [chapter_number(page)]
    }

    def find(wanted: list[int | str]) -> list[Path]:
        return [page for number in wanted for page in places if places[page] == str(number)]

    return [
        Lecture(k, row["title"], row["question"], find(row["core"]), find(row.get("optional", [])))
        for k, row in enumerate(rows, 1)
    ]


def sidebars(folder: Path = NOTEBOOKS) -> dict[str, dict[str, list[Path]]]:
    """The pages in each section of each sidebar."""
    bars = plan(folder)["sidebars"]
    named = {name for bar in bars.values() for names in bar.values() for name in names}
    left = {
        page.with_suffix("").as_posix(): page for page in pages(folder) if not chapter_number(page)
    }

    def take(pattern: str) -> list[Path]:
        matching = [name for name in left if name not in named and Path(name).match(pattern)]
        return [left.pop(name) for name in ([pattern] if pattern in left else matching)]

    for bar in bars.values():
        for section, patterns in bar.items():
            bar[section] = [page for pattern in patterns for page in take(pattern)]
    for lecture in lectures(folder):
        bars["Course"][f"Lecture {lecture.number}: {lecture.title}"] = (
            lecture.core + lecture.optional
        )
    return bars


def numbered_title(page: Path, folder: Path = NOTEBOOKS) -> str:
    return f"{chapter_number(page)}. {title(read(folder / page))}"


def update_syllabus(folder: Path = NOTEBOOKS) -> None:
    def links(found: list[Path]) -> str:
        return "<br>".join(f"[{numbered_title(page, folder)}]({page.as_posix()})" for page in found)

    rows = [
        f"| **{k}. {name}.** {question} | {links(core)} | {links(optional)} |"
        for k, name, question, core, optional in lectures(folder)
    ]
    sliders = [page for page in chapters(folder) if b"interact(" in (folder / page).read_bytes()]
    syllabus = read(folder / "syllabus.ipynb")
    header = ["| Lecture | Core chapters | Optional chapters |", "|:--|:--|:--|"]
    fill(syllabus, "lectures", "\n".join(header + rows))
    fill(syllabus, "sliders", links(sliders))
    write(folder / "syllabus.ipynb", syllabus)
