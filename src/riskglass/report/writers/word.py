"""The report as a Word file, with real headings, captions and tables, for the author to edit."""

import io
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import zip_longest
from pathlib import Path

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt
from docx.text.paragraph import Paragraph as WordParagraph

from riskglass.charts.text import printable
from riskglass.report.document import Block, Bullets, Document, Figure, KeyFigures, Paragraph, Section, Table
from riskglass.report.writers.word_styles import TEXT_HEIGHT, TEXT_WIDTH, apply_styles
from riskglass.report.writers.word_tables import key_figures_xml, table_xml

POINTS_PER_PIXEL = 0.68
PICTURE_DPI = 150  # pictures are placed at 0.68 of their size, which makes this 220 dpi on paper
MOST_ROWS_IN_APPENDIX = 300  # about five pages

_IN_THE_HTML_FILE = (
    "These tables would fill many pages, so they are left to this section of the HTML report, which can be printed as "
    "a supplement and has each table as CSV."
)


def write_word(document: Document, path: Path) -> None:
    writer = _Writer(document)
    writer.front_matter()
    writer.blocks(document.sections, depth=1)
    writer.file.save(str(path))


class _Writer:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.file = docx.Document()
        apply_styles(self.file)
        self.style_ids = {style.name: style.style_id for style in self.file.styles}

    def front_matter(self) -> None:
        properties = self.file.core_properties
        properties.title = printable(self.document.title)[:255]
        properties.created = properties.modified = datetime.now(UTC)
        properties.author = properties.comments = ""
        self.paragraph("Subtitle", self.document.subtitle)
        self.paragraph("Title", self.document.title)
        self.paragraph("Note", self.document.notice)
        footer = self.file.sections[0].footer.paragraphs[0]
        footer.add_run("Not a certified medical device  ·  ")
        _add_field(footer, "PAGE", "1")

    def blocks(self, blocks: Sequence[Block], depth: int) -> None:
        for block, following in zip_longest(blocks, blocks[1:]):
            match block:
                case Section():
                    self.section(block, depth)
                case Paragraph():
                    style = "Normal" if block.tone == "plain" else block.tone.title()
                    paragraph = self.paragraph(style, block.text, block.lead)
                    paragraph.paragraph_format.keep_with_next = isinstance(following, Figure | Table) or None
                case Bullets():
                    for point in block.points:
                        self.paragraph("List Bullet", point.text, point.lead)
                case KeyFigures():
                    self.add_table(key_figures_xml(block), note="")
                case Table():
                    self.caption(block).paragraph_format.keep_with_next = True
                    self.add_table(table_xml(block), block.note)
                case Figure():
                    self.figure(block)

    def section(self, section: Section, depth: int) -> None:
        heading = self.paragraph(f"Heading {depth}", f"{self.document.numbers[section]}  {section.title}")
        n_rows = sum(len(block.rows) for block in section.blocks if isinstance(block, Table))
        if section.appendix and n_rows > MOST_ROWS_IN_APPENDIX:
            self.paragraph("Normal", _IN_THE_HTML_FILE)
            return
        heading.paragraph_format.page_break_before = section.appendix or None
        self.blocks(section.blocks, depth + 1)

    def paragraph(self, style: str, text: str = "", lead: str = "") -> WordParagraph:
        paragraph = self.file.add_paragraph()
        paragraph._p.style = self.style_ids[style]  # python-docx's own look-up reads every style each time
        if lead:
            paragraph.add_run(printable(lead) + " ").bold = True
        paragraph.add_run(printable(text))
        return paragraph

    def caption(self, block: Table | Figure) -> WordParagraph:
        """Numbered by a field, so that Word can renumber it and refer to it."""
        kind = type(block).__name__
        paragraph = self.paragraph("Caption", f"{kind} ")
        _add_field(paragraph, f"SEQ {kind} \\* ARABIC", self.document.numbers[block])
        paragraph.add_run(printable(f". {block.caption}"))
        return paragraph

    def add_table(self, xml: str, note: str) -> None:
        self.paragraph("Note", note)._p.addprevious(parse_xml(xml))

    def figure(self, figure: Figure) -> None:
        drawing = figure.drawing
        scale = min(POINTS_PER_PIXEL, TEXT_WIDTH.pt / drawing.width, 0.85 * TEXT_HEIGHT.pt / drawing.height)
        paragraph = self.paragraph("Normal")
        paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
        paragraph.paragraph_format.keep_with_next = True
        picture = paragraph.add_run().add_picture(io.BytesIO(drawing.png(PICTURE_DPI)), Pt(drawing.width * scale))
        picture._inline.docPr.set("descr", printable(figure.caption))
        self.caption(figure).paragraph_format.keep_with_next = True
        self.paragraph("Note", figure.note)


def _add_field(paragraph: WordParagraph, instruction: str, shown: str) -> None:
    xml = f'<w:fldSimple {nsdecls("w")} w:instr="{instruction}"><w:r><w:t>{shown}</w:t></w:r></w:fldSimple>'
    paragraph._p.append(parse_xml(xml))
