"""Read references.bib, and write the page that citations link to."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from pybtex.database import Entry, parse_file
from pybtex.richtext import Text

from tools.notebooks import new_notebook, write

PAGE = Path("references.ipynb")


class Work(NamedTuple):
    authors: str
    year: str
    entry: str


def _plain(latex: str) -> str:
    """Accents and dashes as characters, with formulas left as they are."""
    parts = re.split(r"(\$.*?\$)", " ".join(latex.split()))
    return "".join(p if p.startswith("$") else str(Text.from_latex(p)) for p in parts)


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _ordinal(number: str) -> str:
    endings = {"1": "st", "2": "nd", "3": "rd"}
    return number + endings.get(number, "th") if number.isdigit() else number


def _work(entry: Entry) -> Work:
    people = entry.persons.get("author") or entry.persons["editor"]
    surnames = [_plain(" ".join(p.prelast_names + p.last_names)) for p in people]
    given = [_plain(" ".join(p.first_names + p.middle_names)) for p in people]
    names = [f"{first} {last}".strip() for first, last in zip(given, surnames, strict=True)]
    raw = {key.lower(): value for key, value in entry.fields.items()}
    field = {key: _plain(value) for key, value in raw.items() if key not in ("doi", "url")}

    name, within = field["title"], field.get("journal") or field.get("booktitle")
    issue = f"({field['number']})" if "number" in field else ""
    details = [
        within and f"*{within}*",
        field.get("series"),
        field["volume"] + issue if "volume" in field else field.get("number"),
        field.get("pages"),
        "edition" in field and f"{_ordinal(field['edition'])} edition",
        *map(field.get, ["publisher", "institution", "school", "howpublished", "note"]),
        "eprint" in raw and f"[arXiv:{raw['eprint']}](https://arxiv.org/abs/{raw['eprint']})",
        "doi" in raw and f"[doi:{raw['doi']}](<https://doi.org/{raw['doi']}>)",
        "url" in raw and f"<{raw['url']}>",
    ]
    sentences = [
        f"{_listed(names).replace('and others', 'et al.')} ({field['year']})",
        name if within else f"*{name}*",
        ", ".join(filter(None, details)),
    ]
    text = " ".join(s if s.endswith("?") else s + "." for s in sentences if s)
    is_many = len(surnames) > 2 or "others" in surnames
    return Work(f"{surnames[0]} et al." if is_many else _listed(surnames), field["year"], text)


def read_works(folder: Path) -> dict[str, Work]:
    entries = parse_file(folder / "references.bib", encoding="utf-8").entries
    return {key: _work(entry) for key, entry in entries.items()}


def write_page(folder: Path, works: dict[str, Work]) -> None:
    ordered = sorted(works, key=lambda key: (works[key].authors.casefold(), works[key].year))
    texts = {
        "title": "# References\n\n> The books and papers that the course cites.",
        "origin": "<!-- Written by make export from references.bib. -->",
    }
    # A cell for each work, since JupyterLab can open a notebook at a cell.
    texts |= {f"ref-{key}": f'<a id="ref-{key}"></a>{works[key].entry}' for key in ordered}
    write(folder / PAGE, new_notebook(texts))
