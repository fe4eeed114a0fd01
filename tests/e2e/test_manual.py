"""The manual page and the guides, as they are installed. MISSTOP_DOCS names an installed copy of the guides."""

import os
import re
from pathlib import Path

from support import SOURCE, run

DOCS = Path(os.environ.get("MISSTOP_DOCS") or SOURCE / "doc")
PAGES = sorted(page.name for page in (SOURCE / "doc").glob("*.md"))


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Those that are relative."""
    return re.findall(r"\]\((?!\w+://)([^)\s]+)\)", prose(page))


def broken_links(page, within):
    def resolves(link):
        name, _, anchor = link.partition("#")
        target = (page.parent / name if name else page).resolve()
        return target.is_relative_to(within.resolve()) and target.exists() and (not anchor or anchor in anchors(target))

    return [f"{page.name}: {link}" for link in links(page) if not resolves(link)]


def test_every_link_leads_to_an_installed_page():
    assert any(links(DOCS / name) for name in PAGES)
    assert [link for name in PAGES for link in broken_links(DOCS / name, DOCS)] == []


def test_the_readme_links_to_every_page():
    assert broken_links(SOURCE / "README", SOURCE) == []
    assert {f"doc/{name}" for name in PAGES} <= set(links(SOURCE / "README"))


def test_the_manual_page_has_the_options_of_the_help():
    section = (SOURCE / "doc/misstop.1").read_text().partition(".SH OPTIONS")[2].partition("\n.SH ")[0]
    tags = "\n".join(re.findall(r"(?m)^\.TP\n(.*)", section)).replace("\\-", "-")
    option = r"((?:-\w, )?--[a-z-]+)"
    assert set(re.findall(option, tags)) == set(re.findall(rf"(?m)^ +{option}", run("--help").stdout))
