"""Each link between the project's pages leads to a file, and to a heading that the file has."""

import re

from support.needs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.S | re.M)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_leads_somewhere():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken, "\n".join(broken)


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) <= {target for target, _ in links(PAGES[0])}
