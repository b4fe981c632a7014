"""Every link of the manual leads somewhere, in the source tree and where it is installed."""
import re

import pytest

from support.paths import PREFIX, ROOT

INSTALLED = PREFIX / "share/doc/mpiguard"
PAGES = sorted(page.relative_to(ROOT)
               for pattern in ("*.md", "docs/**/*.md", "bench/*.md", "tests/*.md",
                               "interpose/**/*.md")
               for page in ROOT.glob(pattern))


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```|^\n(?: {4}[^\n]*\n)+", "", page.read_text())


def anchors(page):
    """As GitHub makes them from headings."""
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"(?m)^#+ (.*)", prose(page))}


def links(page):
    text = re.sub(r"`[^`]*`", "code", prose(page))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", text) if "://" not in link]


def is_alive(page, link, root):
    name, _, anchor = link.partition("#")
    target = (page.parent / name).resolve() if name else page
    return (target.is_relative_to(root) and target.exists()
            and (not anchor or anchor in anchors(target)))


@pytest.mark.parametrize("root", [ROOT, INSTALLED], ids=["source", "installed"])
def test_every_page_is_there_and_no_link_is_dead(root):
    found = [(page, link) for page in PAGES for link in links(root / page)]
    assert len(found) > 50
    assert [f"{page}: {link}" for page, link in found
            if not is_alive(root / page, link, root)] == []


def test_a_dead_link_is_noticed(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("## The `--x` option\n\n[a](#the---x-option) [b](#y) [c](b.md) [d](..)\n"
                    "\n    f[0](code)\n")
    assert [is_alive(page, link, tmp_path) for link in links(page)] == [True, False, False, False]
