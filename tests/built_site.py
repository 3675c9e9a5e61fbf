"""Use the built site in Chromium, wide and at a phone's width. Run by make docs-test."""

import os
import re
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect, sync_playwright

from tools.contents import lectures
from tools.notebooks import NOTEBOOKS, ROOT, chapter_name, chapter_number, chapters
from tools.pages import documented_names

SITE = ROOT / "_docs"
WIDE, PHONE = 1280, 390
NAMED = {chapter_name(page): page for page in chapters()}
STABILITY = NAMED["stability"]
CHAPTERS = [f"{NAMED[name].with_suffix('.html')}" for name in ("stability", "sobolev", "shepard")]
OVERFLOWING = (ROOT / "tests/overflowing_slides.js").read_text(encoding="utf-8")
CLIPPED = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.textContent)"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "These tests need Chromium on the PATH."
    with sync_playwright() as playwright:
        is_root = os.geteuid() == 0  # Chromium refuses to start its sandbox as root.
        yield playwright.chromium.launch(executable_path=program, chromium_sandbox=not is_root)


@pytest.fixture(scope="module")
def address():
    assert (SITE / "index.html").exists(), "Run make docs first."
    handler = partial(SimpleHTTPRequestHandler, directory=SITE)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def visit(browser, address):
    """Opens a page, and afterwards fails if a script broke or asked another site for anything."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.route(
        lambda url: not url.startswith(address), lambda r: faults.append(r.request.url) or r.abort()
    )

    def visit(path, width=WIDE):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(address + path)
        page.evaluate("document.fonts.ready")
        return page

    yield visit
    page.close()
    assert faults == []


def test_home_page_offers_what_its_command_installs(visit):
    page = visit("index.html")
    with page.expect_download() as wheel:
        page.get_by_role("link", name="the wheel").click()
    expect(page.locator("#install")).to_contain_text(
        f"pip install {wheel.value.suggested_filename}"
    )
    with page.expect_download() as course:
        page.get_by_role("link", name="notebooks").click()
    files = ZipFile(course.value.path()).namelist()
    assert {"course/notebooks/syllabus.ipynb", f"course/{wheel.value.suggested_filename}"} <= set(
        files
    )


@pytest.mark.parametrize(
    "query, first",
    [
        ("predict_interval", r"#api-.*predict_interval$"),
        ("Sobol", r"#api-.*sobol_indices$"),
        ("missing values", r"guides/tables.*#missing-values"),
    ],
)
def test_search_puts_the_entry_first(visit, query, first):
    page = visit("index.html")
    page.locator("#quarto-search button").click()
    page.locator(".aa-Input").fill(query)
    expect(page.locator(".search-result-link").first).to_have_attribute("href", re.compile(first))
    snippets = " ".join(page.locator(".search-result-text").all_inner_texts())
    assert not re.search(r"\\[a-z]+|import \w+ as", snippets)


@pytest.mark.parametrize("width", [WIDE, PHONE])
def test_link_to_a_section_shows_its_heading(visit, width):
    page = visit(f"{CHAPTERS[0]}#where-it-fails", width)
    page.wait_for_timeout(500)  # Quarto adjusts the bar after loading.
    bar = page.locator("#quarto-header").bounding_box()
    heading = page.locator("#where-it-fails > h2").bounding_box()
    assert bar["y"] + bar["height"] <= heading["y"] < 400


@pytest.mark.parametrize("width", [WIDE, PHONE])
@pytest.mark.parametrize("chapter", CHAPTERS)
def test_chapter_is_numbered_and_nothing_is_cut(visit, chapter, width):
    page, number = visit(chapter, width), chapter_number(Path(chapter))
    assert page.locator("h1.title").first.text_content().startswith(f"{number}. ")
    assert page.locator(".equation .tag").first.inner_text() == f"({number}.1)"
    assert (
        page.locator("html, .formula, div.sourceCode, pre.sourceCode").evaluate_all(CLIPPED) == []
    )


def test_figure_enlarges_on_a_phone(visit):
    figure = visit(CHAPTERS[0], PHONE).locator(".shrunk img").first
    before = figure.bounding_box()
    figure.click(position={"x": before["width"] - 10, "y": 10})
    after = figure.bounding_box()
    assert 1.5 * PHONE < after["width"] < 2 * PHONE
    assert after["x"] + after["width"] < PHONE + 20, "The side that was tapped is out of sight."


def test_a_wide_table_shows_every_column_on_a_phone(visit):
    page = visit("paper/00_concordance.html", PHONE)
    expect(page.locator("main table").first).to_have_class(re.compile("stacked"))
    assert page.locator("html, main table").evaluate_all(CLIPPED) == []
    status = page.locator("td[data-column=Status]").first.bounding_box()
    assert 0 <= status["x"] < status["x"] + status["width"] <= PHONE


def test_the_margin_names_methods_whole_and_without_their_class(visit):
    (entry,) = (path for name, path in documented_names().items() if name.endswith("contrast"))
    page = visit(f"{entry.relative_to(NOTEBOOKS).with_suffix('.html')}")
    assert "contrast" in page.locator("#TOC a").all_text_contents()
    assert page.locator("#TOC, #TOC a").evaluate_all(CLIPPED) == []


def test_table_keeps_words_whole_on_a_phone(visit):
    broken = """all => all.flatMap(a => [...a.textContent.matchAll(/\\w+/g)].filter(word => {
        const range = new Range();
        range.setStart(a.firstChild, word.index);
        range.setEnd(a.firstChild, word.index + word[0].length);
        return range.getClientRects().length > 1;
    }))"""
    links = visit("syllabus.html", PHONE).locator("main td a")
    assert links.count() > 20 and links.evaluate_all(broken) == []


def test_chapter_names_the_module_that_it_adds_to(visit):
    labels = visit(f"{NAMED['shepard_taylor'].with_suffix('.html')}").locator(
        ".code-with-filename-file"
    )
    expect(labels.first).to_contain_text("jacobi_nb/shepard.py")


def test_syllabus_leads_to_slides_with_statements_and_figures(visit):
    page = visit("syllabus.html")
    (lecture,) = (each for each in lectures() if STABILITY in each.core)
    page.locator("#slides").get_by_role("link", name=lecture.title, exact=True).click()
    expect(page.locator(".reveal.ready")).to_contain_text(f"Theorem {chapter_number(STABILITY)}.1")
    assert page.locator(".slide img").count() > 0


def overflowing(page):
    page.wait_for_selector(".reveal.ready")
    return page.evaluate(OVERFLOWING)


@pytest.mark.parametrize("deck", sorted(path.name for path in SITE.glob("slides/*.html")))
def test_no_slide_overflows(visit, deck):
    assert overflowing(visit(f"slides/{deck}")) == []


@pytest.mark.parametrize(
    "extra", ["<p>A line.</p>" * 20, f"<p>{'m' * 99}</p>"], ids=["long", "wide"]
)
def test_a_slide_that_overflows_would_be_found(visit, extra):
    page = visit("slides/lecture-1.html")
    slide = page.locator("section.level2").first
    slide.evaluate("(slide, extra) => slide.insertAdjacentHTML('beforeend', extra)", extra)
    assert overflowing(page) == [slide.locator("h2").text_content()]
