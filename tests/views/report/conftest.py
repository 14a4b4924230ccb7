import io

import pytest
from pypdf import PdfReader

from enose_daemon.cli.report import report

# The width between the margins of A4, the narrower paper, in CSS pixels.
PRINTED = {"width": 680, "height": 900}
SPOILED = """() => [
    ...[...document.querySelectorAll("table, svg, svg text")]
        .filter(x => x.getBoundingClientRect().right > innerWidth + 1),
    ...[...document.querySelectorAll("figure")].filter(x => x.offsetHeight > 0.6 * innerHeight),
    ...[...document.querySelectorAll(".unbroken")].filter(x => x.getClientRects().length > 1),
].map(x => x.outerHTML.slice(0, 80))"""


class Shown:
    """A report in the browser. It fetches nothing, and holds no markup of the user's."""

    def __init__(self, page, output):
        self.page, self._output = page, output

    def __call__(self, subject, **options):
        report(subject, output=self._output, **options)
        fetched = []
        self.page.on("request", lambda request: fetched.append(request.url))
        self.page.goto(self._output.as_uri())
        assert [url for url in fetched if not url.startswith("data:")] == [self._output.as_uri()]
        assert self.page.locator("b, script").count() == 0
        assert self.page.evaluate("document.compatMode") == "CSS1Compat"
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return self

    def section(self, title):
        return self.page.locator("section", has=self.page.get_by_role("heading", name=title))

    def rows(self, title):
        cells = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText))"
        rows = self.section(title).locator("tbody tr").evaluate_all(cells)
        return [[" ".join(cell.split()) for cell in row] for row in rows]

    def text(self):
        return " ".join(self.page.locator("body").inner_text().split())

    def assert_prints_well(self):
        self.page.set_viewport_size(PRINTED)
        self.page.emulate_media(media="print")
        assert self.page.evaluate(SPOILED) == []
        leads = self.page.locator("h2, thead").all_inner_texts()
        leads = tuple("".join(lead.split()) for lead in leads)
        for paper in "A4", "Letter":
            sheets = PdfReader(io.BytesIO(self.page.pdf(format=paper))).pages
            for number, sheet in enumerate(sheets, 1):
                text = "".join(sheet.extract_text().split())
                assert not text.replace(f"{number}of{len(sheets)}", "").endswith(leads)


@pytest.fixture
def shown(page, tmp_path):
    return Shown(page, tmp_path / "report.html")
