import pytest

from tools.check_site import faults
from tools.formulas import typeset


@pytest.mark.parametrize(
    "body, expected",
    [
        ('<a href="a.html#x">fine</a><math><mi>x</mi></math>', None),
        ('<a href="a.html"></a><a href="b.html">gone</a>', "broken link: b.html"),
        ('<a href="a.html#y">moved</a>', "missing anchor: a.html#y"),
        ('<a href="a.html"><strong>?@eq-lost</strong></a>', "unresolved cross-reference"),
        ('<a href="a.html"></a><span class="math inline">$\\oops$</span>', "unrendered formula"),
        ("no links", "a.html: no page links here"),
    ],
)
def test_each_kind_of_fault_is_found(tmp_path, body, expected):
    (tmp_path / "index.html").write_text(body)
    (tmp_path / "a.html").write_text('<h2 id="x">x</h2>')
    found = list(faults(tmp_path))
    assert found == [] if expected is None else len(found) == 1 and expected in found[0]


def test_a_plain_norm_does_not_stretch_and_a_full_stop_stays_with_its_formula():
    bar = '<mo stretchy="true">\N{DOUBLE VERTICAL LINE}</mo>'

    def norm(inside):
        row = f"<semantics><mrow>{bar}{inside}{bar}</mrow></semantics>"
        return typeset(f'<math display="inline">{row}</math>. Next')

    assert 'stretchy="true"' not in norm("<mi>g</mi>")
    assert 'stretchy="true"' in norm("<mfrac><mi>a</mi><mi>b</mi></mfrac>")
    assert norm("<mi>g</mi>").endswith("</math>.</span> Next")


def test_formula_breaks_outside_brackets_and_spaces_its_functions():
    log = '<mrow><mi mathvariant="normal">log</mi><mo>\N{FUNCTION APPLICATION}</mo></mrow>'
    body = f"<mi>a</mi><mo>=</mo><mo>(</mo><mi>k</mi>{log}<mi>n</mi><mo>+</mo><mn>1</mn><mo>)</mo>"
    page = typeset(f'<math display="block"><semantics><mrow>{body}</mrow></semantics></math>')
    left, right = page.split("<wbr>")
    assert "<mi>a</mi>" in left and "<mi>k</mi><mspace" in right and "</mspace><mi>n</mi>" in right
