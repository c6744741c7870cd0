"""HTML to Markdown, without the furniture that wikis put around a page."""

from bs4 import BeautifulSoup
from markdownify import MarkdownConverter

from .front_matter import Unreadable

FURNITURE = (
    "head, title, script, style, noscript, template, svg, img, nav, footer, form, "
    # Confluence: breadcrumbs, author line, table of contents, attachments and comments.
    "#breadcrumb-section, #footer, .page-metadata, .toc-macro, .pageSection"
)


def html_to_markdown(html: str, *, page: bool = True) -> str:
    """Convert a whole page, or with `page=False` a fragment that stands inside other text."""
    soup = BeautifulSoup(html, "html.parser")
    name = soup.title.get_text() if soup.title else ""
    for element in soup.select(FURNITURE):
        element.decompose()
    if heading := soup.select_one("#title-text"):
        # Confluence writes "Space : Page".
        heading.string = heading.get_text().strip().split(" : ", 1)[-1]
    if title := soup.select_one("p.title"):
        # Google Docs marks the title only by a class.
        title.name = "h1"
    if page and name.strip() and not soup.h1:
        soup.insert(0, soup.new_tag("h1", string=name))
    for item in soup.select("td li, th li, td p, th p"):
        # A Markdown cell is one line, where only a full stop can keep its points apart.
        if item.find_next_sibling() and item.get_text().rstrip()[-1:].isalnum():
            item.append(".")
    try:
        return MarkdownConverter(heading_style="atx", bullets="-", escape_misc=True).convert_soup(soup)
    except RecursionError as error:
        raise Unreadable("Its HTML is nested too deeply to read.") from error
