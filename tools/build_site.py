"""Build the site in _docs/. Arguments such as index or "07_*" limit it to those pages."""

from __future__ import annotations

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import yaml
from fastcore.nbio import dict2nb, write_nb
from nbdev.quarto import render_quarto

from tools import downloads, search_index
from tools.check_site import built_pages, faults
from tools.contents import lectures, numbered_title, sidebars
from tools.formulas import typeset
from tools.notebooks import NOTEBOOKS, ROOT, chapter_number, fill, pages, prose, read, title
from tools.pages import ToPage
from tools.slides import write_decks

STAGE, SITE = ROOT / "_proc", ROOT / "_docs"

# A search lists the manual before the course, and the course before the rest.
SEARCH_WEIGHTS = {
    "Guides": 1.0,
    "Reference": 1.0,
    "Data": 0.9,
    "Course": 0.7,
    "Paper": 0.4,
    "Internals": 0.3,
}


def configuration(chosen: list[Path]) -> dict[str, Any]:
    config = yaml.safe_load((ROOT / "_quarto.yml").read_text(encoding="utf-8"))
    website = config["website"]
    website["sidebar"], website["navbar"]["left"] = [], []
    for name, bar in sidebars().items():
        sections = [
            {"section": section, "contents": shown}
            for section, members in bar.items()
            if (shown := [page.as_posix() for page in members if page in chosen])
        ]
        if sections:
            depth = 1 if len(sections) > 2 else 2
            website["navbar"]["left"].append({"text": name, "href": sections[0]["contents"][0]})
            website["sidebar"].append(
                {"title": name, "style": "docked", "collapse-level": depth, "contents": sections}
            )
    if address := downloads.repository():
        website["navbar"]["right"] = [{"text": "Source", "href": address}]
    return config


def stage_decks(chosen: list[Path]) -> str:
    """Write the decks that hold any chosen chapter, and return a list of links to them."""
    lines = []
    for lecture in lectures():
        core = lecture.core if set(lecture.core) & set(chosen) else []
        optional = [page for page in lecture.optional if page in chosen]
        decks = write_decks(lecture._replace(core=core, optional=optional), STAGE / "slides")
        links = [f"[{name}](slides/{deck.name})" for name, deck in decks.items()]
        lines += [f"- Lecture {lecture.number}: {'; '.join(links)}"] * bool(links)
    return "\n".join(lines)


def stage(chosen: list[Path]) -> None:
    """Write the Quarto project."""
    shutil.rmtree(STAGE, ignore_errors=True)
    left_out = shutil.ignore_patterns("*.ipynb", ".*", "_*", "slides", "marking")
    shutil.copytree(NOTEBOOKS, STAGE, ignore=left_out)
    (STAGE / "_quarto.yml").write_text(yaml.safe_dump(configuration(chosen)), encoding="utf-8")
    wheel, address = downloads.write_downloads(STAGE / "downloads"), downloads.repository()
    decks = stage_decks(chosen)
    for page in chosen:
        notebook = read(NOTEBOOKS / page)
        if chapter_number(page):
            first = prose(notebook)[0]
            # The escape keeps Markdown from reading a numbered list.
            numbered = numbered_title(page).replace(".", r"\.", 1)
            first["source"] = first["source"].replace(title(notebook), numbered, 1)
        elif page == Path("index.ipynb"):
            fill(notebook, "install", downloads.for_users(wheel, address))
        elif page == Path("syllabus.ipynb"):
            fill(notebook, "download", downloads.for_students(wheel, address))
            fill(notebook, "slides", decks)
        staged = dict2nb(notebook)
        staged["path_"] = str(NOTEBOOKS / page)
        ToPage()(staged)
        write_nb(staged, STAGE / page)


def finish() -> None:
    """Set the formulas of the rendered pages, and index their text."""
    weights = {
        page.with_suffix(".html"): SEARCH_WEIGHTS.get(section, SEARCH_WEIGHTS.get(name, 1.0))
        for name, bar in sidebars().items()
        for section, members in bar.items()
        for page in members
    }
    index = []
    for path in built_pages(SITE):
        page = path.relative_to(SITE)
        text = typeset(path.read_text(encoding="utf-8"))
        path.write_text(text, encoding="utf-8")
        if (STAGE / page).with_suffix(".ipynb").exists():
            index += search_index.entries(text, page.as_posix(), weights.get(page, 1.0))
    (SITE / "search.json").write_text(json.dumps(index), encoding="utf-8")


def main(patterns: list[str]) -> None:
    stage([p for p in pages() if any(map(p.with_suffix("").match, patterns or ["*"]))])
    # Workers name their pages one by one, and Quarto then takes twice as long over each.
    render_quarto(STAGE, SITE, n_workers=1)
    finish()
    if not patterns:
        sys.exit("\n".join(faults(SITE)) or None)


if __name__ == "__main__":
    main(sys.argv[1:])
