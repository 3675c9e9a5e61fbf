r"""Number the equations and theorems, and turn references to them, and citations, into links.

Authors write Quarto's syntax, which JupyterLab shows raw. It becomes Markdown that both can read:

    $$ x $$ {#eq-a}            <a id="eq-a"></a>$$ x \tag{7.1} $$
    ::: {#thm-b} ... :::       <div class="statement"> <a id="thm-b"></a>**Theorem 7.1.** ... </div>
    @eq-a, @thm-b              [(7.1)](#eq-a), [Theorem 7.1](#thm-b)
    @wood2017                  [Wood (2017)](references.ipynb#ref-wood2017)
    [see @wood2017, p. 3]      (see [Wood 2017](references.ipynb#ref-wood2017), p. 3)

The labels survive, so a later run renumbers what an earlier one wrote.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from tools import bibliography
from tools.notebooks import chapter_number, chapters, pages, prose, read, write

KINDS = {
    "thm": "Theorem",
    "lem": "Lemma",
    "prp": "Proposition",
    "cor": "Corollary",
    "def": "Definition",
}
_PREFIX, _KIND = "|".join(KINDS), "|".join(KINDS.values())
_NUMBER = r"P?\d+[a-z]?(?:\.\d+)?"
_KEY = r"[A-Za-z]\w*(?:-\w+)*"
_CODE = r"(?s:```.*?```)|`[^`\n]*`"
_CODE_OR_FORMULA = rf"{_CODE}|(?s:\$\$.*?\$\$)|(?<!\\)\$(?:[^$\n]|\n(?!\n))+\$"

EQUATION = (
    r'(?:<a id="(?P<label>eq-[\w-]+)"></a>)?\$\$(?P<tex>(?s:.*?))\$\$'
    r"(?:\s*\{#(?P<new>eq-[\w-]+)\})?"
)
TAG = re.compile(r"\s*\\tag\{([^}]*)\}")
HEADING = (
    rf'(?m:^)(?:<a id="(?P<label>(?:{_PREFIX})-[\w-]+)"></a>)?'
    rf"\*\*(?P<kind>{_KIND})(?: (?P<number>{_NUMBER}))?(?P<name> \(.*?\))?\.\*\*"
)
_FENCED = (
    rf"(?m:^):::+ *\{{#(?P<label>(?P<prefix>{_PREFIX})-[\w-]+)(?: +name=\"(?P<title>.*?)\")?\}}\s*"
    r"(?:#+ (?P<name>.*)\s*)?(?P<body>(?s:.*?))\s*\n:::+"
)
_LINK = (
    rf"\[(?P<text>[^\[\]]*)\]\((?P<page>[^()#\s]*)#(?P<key>(?:eq|ref|{_PREFIX})-[\w-]+)\)"
    rf"|(?<![\w\\/])(?P<sign>-?)@(?P<new>{_KEY})"
)


class BadReference(ValueError):
    """The labels and keys that name nothing, or two things."""


def _substitute(
    pattern: str, change: Callable[[re.Match[str]], str], text: str, skip: str = _CODE_OR_FORMULA
) -> str:
    def replace(match: re.Match[str]) -> str:
        return match[0] if match["skipped"] else change(match)

    return re.sub(f"(?P<skipped>{skip})|{pattern}", replace, text)


def _unfence(match: re.Match[str]) -> str:
    name = match["name"] or match["title"]
    heading = KINDS[match["prefix"]] + (f" ({name.strip()})" if name else "")
    gap = "\n\n" if match["body"].startswith(("$$", "- ", "1. ")) else " "
    statement = f'<a id="{match["label"]}"></a>**{heading}.**{gap}{match["body"]}'
    return f'<div class="statement">\n\n{statement}\n\n</div>'


class Labels:
    """Numbers one page's equations and statements, and remembers how to refer to each."""

    def __init__(self, page: Path, faults: list[str]) -> None:
        self.page, self.faults = page, faults
        self.names: dict[str, str] = {}
        self._counts: Counter[str] = Counter()
        # A bare (3) on a page about the paper would be taken for one of the paper's own equations.
        about_paper = f"P{int(page.name[:2])}" if page.match("paper/[0-9][0-9]_*") else ""
        self._prefix = chapter_number(page) or about_paper

    def number(self, text: str) -> str:
        text = _substitute(_FENCED, _unfence, text)
        text = _substitute(HEADING, self._heading, text)
        return _substitute(EQUATION, self._equation, text, skip=_CODE)

    def _next(self, kind: str) -> str:
        self._counts[kind] += 1
        return f"{self._prefix}.{self._counts[kind]}".lstrip(".")

    def _anchor(self, label: str | None, name: str) -> str:
        if label is None:
            return ""
        if label in self.names:
            self.faults.append(f"{self.page}: two things are labelled {label}")
        self.names[label] = name
        return f'<a id="{label}"></a>'

    def _heading(self, match: re.Match[str]) -> str:
        if not match["label"] and (not self._prefix or (match["number"] or "").isdigit()):
            return match[0]  # Such as the paper's own Theorem 2.
        name = f"{match['kind']} {self._next(match['kind'])}"
        return f"{self._anchor(match['label'], name)}**{name}{match['name'] or ''}.**"

    def _equation(self, match: re.Match[str]) -> str:
        label = match["new"] or match["label"]
        if label is None:
            return match[0]
        number, tex = self._next("Equation"), TAG.sub("", match["tex"])
        tagged = rf"{tex.rstrip()} \tag{{{number}}}{tex[len(tex.rstrip()) :]}"
        return f"{self._anchor(label, f'({number})')}$${tagged}$$"


class Links:
    """Writes one page's references and citations as links."""

    def __init__(
        self, page: Path, labels: dict[Path, Labels], works: dict[str, bibliography.Work]
    ) -> None:
        self.page, self.labels, self.works = page, labels, works
        self.faults = labels[page].faults

    def link(self, text: str) -> str:
        text = _substitute(rf"\[(?P<group>[^\[\]]*@{_KEY}[^\[\]]*)\](?!\()", self._group, text)
        text = _substitute(_LINK, self._one, text)
        return _substitute(rf"\{{#(?:eq|{_PREFIX})-[\w-]+.*?\}}", self._stray, text)

    def _stray(self, match: re.Match[str]) -> str:
        return self._fault(match, f"{match[0]} labels no displayed equation or fenced statement")

    def _fault(self, match: re.Match[str], message: str) -> str:
        self.faults.append(f"{self.page}: {message}")
        return match[0]

    def _group(self, match: re.Match[str]) -> str:
        return f"({_substitute(_LINK, lambda m: self._one(m, in_brackets=True), match['group'])})"

    def _to(self, page: Path, text: str, anchor: str) -> str:
        path = Path(os.path.relpath(page, self.page.parent)).as_posix()
        return f"[{text}]({'' if page == self.page else path}#{anchor})"

    def _one(self, match: re.Match[str], in_brackets: bool = False) -> str:
        key = match["new"] or match["key"]
        if re.match(f"(eq|{_PREFIX})-", key):
            return self._reference(match, key)
        return self._citation(match, key.removeprefix("ref-"), in_brackets)

    def _citation(self, match: re.Match[str], key: str, in_brackets: bool) -> str:
        if key not in self.works:
            return self._fault(match, f"{key} is not in references.bib")
        authors, year, _ = self.works[key]
        named = f"{authors} {year}" if in_brackets else f"{authors} ({year})"
        if match["new"]:
            text = year if match["sign"] else named
        elif old := re.fullmatch(r".+ (\(?)\d{4}(\)?)", match["text"]):
            text = f"{authors} {old[1]}{year}{old[2]}"
        else:
            text = match["text"]
        return self._to(bibliography.PAGE, text, f"ref-{key}")

    def _reference(self, match: re.Match[str], label: str) -> str:
        owners = [page for page in self.labels if label in self.labels[page].names]
        stated = Path(os.path.normpath(self.page.parent / (match["page"] or self.page.name)))
        if stated in owners:
            owners = [stated]
        if len(owners) != 1:
            where = " and ".join(map(str, owners)) or "no notebook"
            return self._fault(match, f"{label} is a label in {where}")
        name = self.labels[owners[0]].names[label]
        if match["new"]:
            before = match.string[: match.start()]
            opens_sentence = re.search(r"(\A|\n\n|(?<!\be\.g)(?<!\bi\.e)[.?]\**\s+)\Z", before)
            word = "Equation " if opens_sentence and label.startswith("eq-") else ""
            return match["sign"] + word + self._to(owners[0], name, label)
        is_numbered = re.fullmatch(rf"\({_NUMBER}\)|(?:{_KIND}) {_NUMBER}", match["text"])
        return self._to(owners[0], name if is_numbered else match["text"], label)


def _raw_keys(text: str, works: dict[str, bibliography.Work], faults: list[str]) -> Iterator[str]:
    """A fault for each key that is still in the text, unless one of the `faults` explains it."""
    for key in re.findall(rf"(?<![\w\\/])@({_KEY})", text):
        is_key = key in works or re.match(f"(eq|{_PREFIX})-", key)
        if is_key and not any(key in fault for fault in faults):
            yield f"@{key} would be shown as it is, since code and formulas cannot hold links"


@cache
def _numbering(folder: Path) -> tuple[dict[Path, Labels], dict[str, bibliography.Work]]:
    labels = {page: Labels(page, []) for page in chapters(folder)}
    for page in labels:
        for cell in prose(read(folder / page)):
            labels[page].number(cell["source"])
    return labels, bibliography.read_works(folder)


def quoted(text: str, chapter: Path, folder: Path) -> str:
    """A chapter's slides, with the course's numbers and authors' names in place of their keys."""
    labels, works = _numbering(folder)
    links = Links(chapter, labels, works)
    links.faults = []

    def tag(match: re.Match[str]) -> str:
        if not match["new"]:
            return match[0]
        number = re.search(r"\[\((.*?)\)\]", links.link(f"@{match['new']}"))
        return rf"$${match['tex']} \tag{{{number[1] if number else ''}}}$$"

    text = links.link(_substitute(EQUATION, tag, text, skip=_CODE))
    if links.faults:
        raise BadReference("\n".join(f"The slides of {fault}" for fault in links.faults))
    return _substitute(_LINK, lambda match: match["text"], text)


def resolve(folder: Path) -> None:
    """Rewrite the notebooks in `folder`. If any reference is bad, none is changed."""
    works = bibliography.read_works(folder)
    notebooks = {page: read(folder / page) for page in pages(folder) if page != bibliography.PAGE}
    faults: list[str] = []
    labels = {page: Labels(page, faults) for page in notebooks}
    for page, notebook in notebooks.items():
        for cell in prose(notebook):
            cell["source"] = labels[page].number(cell["source"])
    for page, notebook in notebooks.items():
        for cell in prose(notebook):
            cell["source"] = Links(page, labels, works).link(cell["source"])
        for cell in notebook["cells"]:
            faults += (f"{page}: {fault}" for fault in _raw_keys(cell["source"], works, faults))
    if faults:
        raise BadReference("\n".join(dict.fromkeys(faults)))
    for page, notebook in notebooks.items():
        write(folder / page, notebook)
    bibliography.write_page(folder, works)
