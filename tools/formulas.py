"""Give Pandoc's MathML what browsers leave out: equation numbers, line breaks, space around log."""

from __future__ import annotations

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, fromstring, tostring

from tools.references import EQUATION, TAG

_BREAK_BEFORE = set("=<>≤≥≈≠∼∝≍⪯⪰≼≽⇒⟹⇔⟺+−")
_APPLIED = "\N{FUNCTION APPLICATION}"
_THIN = "0.17em"
_OPENING, _CLOSING = set("([{⟨"), set(")]}⟩")
_SHORT = 16  # A formula in the text with fewer symbols stays on one line.


def with_tags_outside(markdown: str) -> str:
    """Move each equation's tag from the formula to a span beside it."""

    def move(match: re.Match[str]) -> str:
        if not (tag := TAG.search(match["tex"])):
            return match[0]
        label = f"#{match['label']} " if match["label"] else ""
        return f"[$${TAG.sub('', match['tex'])}$$[({tag[1]})]{{.tag}}]{{{label}.equation}}"

    return re.sub(EQUATION, move, markdown)


def _is_function(node: Element) -> bool:
    """Whether this is a name such as log or max, with or without scripts."""
    if node.tag in ("msub", "msup", "msubsup", "munder", "munderover"):
        return _is_function(node[0])
    if node.tag == "mrow":
        return len(node) == 2 and node[1].text == _APPLIED
    return node.get("mathvariant") == "normal" and len(node.text or "") > 1


def _opens(node: Element) -> bool:
    first = node[0] if node.tag == "mrow" and len(node) else node
    return first.tag == "mo" and first.text in _OPENING


def _space_functions(row: Element) -> None:
    nodes = list(row)
    for k in range(len(nodes) - 1, 0, -1):
        left, right = nodes[k - 1], nodes[k]
        is_apart = {left.tag, right.tag} & {"mspace"} or left.tag == "mo" and _opens(left)
        before = _is_function(right) and (left.tag != "mo" or left.text in _CLOSING)
        after = _is_function(left) and right.tag != "mo" and not _opens(right)
        if not is_apart and (before or after):
            row.insert(k, Element("mspace", width=_THIN))


def _size_marks(parent: Element) -> None:
    """Give norms, large brackets and tildes the size that they have in TeX."""
    is_tall = any(node.tag in ("mfrac", "mtable", "munder", "munderover") for node in parent.iter())
    for k, node in enumerate(parent):
        if node.text == "\N{COMBINING TILDE}":
            node.text = "\N{SMALL TILDE}"
        elif node.text == "\N{DOUBLE VERTICAL LINE}" and not (is_tall or node.get("minsize")):
            node.set("stretchy", "false")
        elif node.get("minsize") and parent.tag in ("msub", "msup", "msubsup"):
            # Chromium enlarges a bracket under a script only if it is not alone there.
            parent[k] = Element("mrow")
            parent[k].extend([node, Element("mi")])


def _clauses(nodes: list[Element]) -> Iterator[list[list[Element]]]:
    """Cut at wide spaces into clauses, and cut those before operators that no bracket encloses."""
    pieces: list[list[Element]] = [[]]
    depth = 0
    for node in nodes:
        text = node.text if node.tag == "mo" else None
        if node.tag == "mspace" and node.get("width") == "2.0em":
            yield pieces
            pieces = [[]]
            continue
        last = pieces[-1][-1] if pieces[-1] else None
        follows_operand = last is not None and (last.tag != "mo" or last.get("form") == "postfix")
        if text in _BREAK_BEFORE and depth <= 0 and follows_operand:
            node.set("form", "infix")
            pieces.append([])
        elif last is not None and depth <= 0:
            between_factors = last.text in (")", "/") and _opens(node)
            if between_factors or last.get("width") == "1.0em":
                pieces.append([])
        depth += (text in _OPENING) - (text in _CLOSING)
        pieces[-1].append(node)
    yield pieces


def _typeset(match: re.Match[str]) -> str:
    body = fromstring(f"<math>{match['body']}</math>")[0][0]
    for row in list(body.iter("mrow")):
        _space_functions(row)
    for parent in list(body.iter()):
        _size_marks(parent)
    is_display = match["display"] == "block"
    # Brackets that stretch to fit their row need all of it.
    stretches = any(node.get("stretchy") == "true" and not node.get("minsize") for node in body)
    is_short = not is_display and len("".join(body.itertext())) < _SHORT
    nodes = [body] if body.tag != "mrow" or stretches or is_short else list(body)

    def piece(part: list[Element]) -> str:
        math = Element("math", {"displaystyle": "true"} if is_display else {})
        math.extend(part)
        return tostring(math, encoding="unicode", short_empty_elements=False)

    clauses = ["<wbr>".join(map(piece, clause)) for clause in _clauses(nodes)]
    if not is_display:
        # The punctuation after a formula must not begin a line.
        head, tag, last = "&emsp;".join(clauses).rpartition("<math")
        last = tag + last + match["stop"]
        return head + (f'<span class="unbroken">{last}</span>' if match["stop"] else last)
    spans = "".join(f'<span class="clause">{clause}</span>' for clause in clauses)
    return f'<span class="formula display">{spans}</span>{match["stop"]}'


def typeset(html: str) -> str:
    pattern = r'<math display="(?P<display>\w+)"[^>]*>(?P<body><semantics>.*?)</math>'
    pattern += r"(?P<stop>[.,;:?)]*)"
    return re.sub(pattern, _typeset, html.replace("&nbsp;", "\N{NO-BREAK SPACE}"), flags=re.DOTALL)
