"""nbdev processors that turn a notebook into a page of the site.

By default nbdev hides exported code and shows its signature. Here the code is the lesson, so it
stays, labelled with its module. A chapter folds its long cells, which would bury the argument, and
a reference page folds all its code away at the end.
"""

from __future__ import annotations

import ast
import inspect
import os
import re
from functools import cache
from pathlib import Path
from typing import Any

from fastcore.nbio import mk_cell
from nbdev.process import Processor
from nbdev.processors import FilterDefaults

from tools.formulas import with_tags_outside
from tools.notebooks import NOTEBOOKS, chapter_number, chapters, pages, read

LONG_CELL = 40  # lines
SHOW_DOC = re.compile(r"^show_doc\(([\w.]+)", re.MULTILINE)


@cache
def documented_names() -> dict[str, Path]:
    """Each name that a reference page passes to `show_doc`, and that page."""
    return {
        name: NOTEBOOKS / page
        for page in pages()
        if not chapter_number(page)
        for cell in read(NOTEBOOKS / page)["cells"]
        for name in SHOW_DOC.findall(cell["source"])
    }


def anchor(name: str) -> str:
    return "api-" + name.replace(".", "-")


def describe(name: str, thing: Any) -> str:
    """A heading, the call with its defaults, and the docstring, as Markdown."""
    # A user calls a method on a model, and never sees the class that happens to define it.
    heading = re.sub(r"^.*\b[A-Z]\w*\.", "", name)
    parts = [f"### `{heading}` {{#{anchor(name)} .api}}"]
    if callable(thing) and not (inspect.isclass(thing) and issubclass(thing, Exception)):
        parameters = inspect.signature(thing).parameters.values()
        bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
        call = f"{name.rpartition('.')[2]}{inspect.Signature(bare)}"
        parts.append(f"::: signature\n```python\n{call}\n```\n:::")
    return "\n\n".join([*parts, inspect.getdoc(thing) or ""])


def _only_imports(cell: Any) -> bool:
    statements = cell.parsed_()
    return bool(statements) and all(isinstance(s, ast.Import | ast.ImportFrom) for s in statements)


def _folded(source: str, summary: str) -> str:
    return f"#| code-fold: true\n#| code-summary: {summary}\n{source}"


class show_code(Processor):
    """Label exported cells with their module, and fold imports."""

    def begin(self) -> None:
        self.module = ""
        self.source: list[str] = []
        page = Path(self.nb.path_)
        self.is_chapter = page.resolve() in {NOTEBOOKS / chapter for chapter in chapters()}
        self.is_reference = page.resolve() in documented_names().values()
        self.is_copied_from = page.parent.name == "guides" or page.stem == "index"

    def cell(self, cell: Any) -> None:
        if cell.cell_type != "code" or not cell.source:
            return
        is_exported = cell.directives_.keys() & {"export", "exporti"}
        for directive in ("default_exp", "export", "exporti"):
            if name := cell.directives_.get(directive):
                self.module = f"jacobi_nb/{name.replace('.', '/')}.py"
        if "default_exp" in cell.directives_:
            del cell["source"]
        elif is_exported and self.is_reference:
            self.source.append(cell.pop("source"))
        elif _only_imports(cell) and not self.is_copied_from:
            summary = f"Imports of {self.module}" if is_exported else "Imports"
            cell.source = _folded(cell.source, summary)
        elif is_exported and self.is_chapter and cell.source.count("\n") > LONG_CELL:
            names = ", ".join(re.findall(r"^(?:class|def) (\w+)", cell.source, re.MULTILINE))
            cell.source = _folded(cell.source, f"{names}, in {self.module}")
        elif is_exported:
            cell.source = f"#| filename: {self.module}\n{cell.source}"

    def end(self) -> None:
        if self.source:
            module = _folded("\n\n\n".join(self.source), self.module)
            self.nb.cells += [mk_cell("## Source", "markdown"), mk_cell(module)]


class show_docs(Processor):
    """Replace each `show_doc` cell with the installed package's own description."""

    def begin(self) -> None:
        self.imports: list[str] = []

    def cell(self, cell: Any) -> None:
        if cell.cell_type != "code":
            return
        if "default_exp" in cell.directives_:
            self.imports.append(f"from jacobi_nb.{cell.directives_['default_exp']} import *")
        elif _only_imports(cell):
            self.imports += map(ast.unparse, cell.parsed_())
        elif names := SHOW_DOC.findall(cell.source):
            found: dict[str, Any] = {}
            for statement in self.imports:
                exec(statement, found)
            cell.cell_type = "markdown"
            cell.source = "\n\n".join(describe(name, eval(name, found)) for name in names)
            del cell["outputs"], cell["execution_count"]


def inline_html(cell: Any) -> None:
    """Pass HTML outputs as Markdown, or Quarto adds scripts from another site to the page."""
    for output in cell.get("outputs", []):
        if html := output.get("data", {}).get("text/html"):
            output["data"] = {"text/markdown": f"```{{=html}}\n{''.join(html)}\n```"}


class link_names(Processor):
    """Link a page's first mention of each public name to its entry in the reference."""

    def begin(self) -> None:
        self.page = Path(self.nb.path_).resolve()
        self.unlinked = {
            re.sub(
                r"^[a-z_]+\.", "", name
            ): f"{os.path.relpath(page, self.page.parent)}#{anchor(name)}"
            for name, page in documented_names().items()
            if page != self.page
        }

    def cell(self, cell: Any) -> None:
        if cell.cell_type == "markdown" and cell.source:
            # Headings, fenced code and existing links match first, and are left as they are.
            pattern = r"^#.*|(?s:```.*?```)|\[[^\]]*\]\(|`([\w.]+)`"
            cell.source = re.sub(pattern, self._link, cell.source, flags=re.MULTILINE)

    def _link(self, match: re.Match[str]) -> str:
        target = self.unlinked.pop(match[1], None)
        return match[0] if target is None else f"[{match[0]}]({target})"


def show_tags(cell: Any) -> None:
    """Pandoc drops an equation's tag, so pass it on in a span."""
    if cell.cell_type == "markdown" and cell.source:
        cell.source = with_tags_outside(cell.source)


def keep_file_name(cell: Any) -> None:
    """nbdev would drop the chapter's number from the page's address."""
    if cell.cell_type == "raw":
        cell.source = re.sub(r"^output-file: .*\n", "", cell.source, flags=re.MULTILINE)


class ToPage(FilterDefaults):
    """nbdev's processors, with the ones above in place of those that hide code."""

    def procs(self) -> list[Any]:
        replaced = {"add_show_docs", "clean_show_doc", "exec_show_docs", "rm_export", "add_links"}
        kept = [proc for proc in self.base_procs() if proc.__name__ not in replaced]
        return [*kept, show_docs, show_code, link_names, inline_html, show_tags, keep_file_name]
