"""Tables as WordprocessingML. python-docx fills cells one at a time, which is too slow for a model's tables."""

from collections.abc import Sequence
from xml.sax.saxutils import escape

import numpy as np
from docx.oxml.ns import nsdecls

from riskglass.charts.text import printable
from riskglass.charts.theme import GREY, INK, WASH
from riskglass.report.document import KeyFigures, Table
from riskglass.report.writers.word_styles import TEXT_WIDTH

SHORT_TABLE = 20  # rows; these stay on one page

_SHADED = f'<w:shd w:val="clear" w:fill="{WASH[1:]}"/>'
_DIVIDED = f'<w:tcBorders><w:left w:val="single" w:sz="6" w:color="{GREY[1:]}"/></w:tcBorders>'
_RULED = f'<w:tcBorders><w:bottom w:val="single" w:sz="6" w:color="{INK[1:]}"/></w:tcBorders>'


def table_xml(table: Table) -> str:
    n_columns, short = len(table.header), len(table.rows) <= SHORT_TABLE
    rows = [_row(table, table.typeset_header, _RULED, n_bold=n_columns, keep=True, repeat=True)]
    for place, cells in enumerate(table.typeset):
        if place in table.headings:
            span = f'<w:gridSpan w:val="{n_columns}"/>' * (len(cells) == 1)
            rows.append(_row(table, cells, span + _SHADED, n_bold=n_columns if table.folded else 1, keep=True))
        else:
            # A band of a pair's table has its own labels, which cannot repeat, so it stays on one page.
            in_band = table.folded and 0 in table.headings and place + 1 not in {*table.headings, len(table.rows)}
            rows.append(_row(table, cells, keep=short or in_band))
    return _table('<w:tblStyle w:val="ReportTable"/>', _column_shares(table), rows)


def key_figures_xml(block: KeyFigures) -> str:
    cells = "".join(
        f"<w:tc><w:tcPr>{_SHADED}</w:tcPr>{_paragraph(figure.label, 'TableText', bold=True)}"
        f"{_paragraph(figure.value, 'KeyFigure')}{_paragraph(figure.detail, 'TableText')}</w:tc>"
        for figure in block.figures
    )
    return _table('<w:tblStyle w:val="TableNormal"/>', np.ones(len(block.figures)), [f"<w:tr>{cells}</w:tr>"])


def _column_shares(table: Table) -> np.ndarray:
    """Room for a column's longest word, and for its longest cell as far as the page allows."""
    rows = (row for row in table.typeset if len(row) == len(table.header))
    columns = list(zip(table.typeset_header, *rows, strict=True))
    words = np.array([max(len(word) for cell in column for word in cell.split(" ")) for column in columns])
    cells = np.array([max([len(column[0]) // 2, *map(len, column[1:])]) for column in columns])
    # Letters are wider than digits and their punctuation.
    letters = np.where(np.arange(len(columns)) < table.text_columns, 1.15, 1)
    least = letters * np.minimum(words, 24) + 2.5
    least[0] = max(least[0], min(cells[0], 18))
    wanted = np.maximum(letters * np.minimum(cells, 70) + 2.5 - least, 0)
    characters_in_line = 128 if _is_dense(table) else 113
    return least + wanted * np.clip((characters_in_line - least.sum()) / max(wanted.sum(), 1), 0, 1)


def _is_dense(table: Table) -> bool:
    return table.folded or len(table.header) > 6


def _table(style: str, shares: np.ndarray, rows: Sequence[str]) -> str:
    columns = "".join(f'<w:gridCol w:w="{round(TEXT_WIDTH.twips * share)}"/>' for share in shares / shares.sum())
    return (
        f'<w:tbl {nsdecls("w")}><w:tblPr>{style}<w:tblW w:w="{TEXT_WIDTH.twips}" w:type="dxa"/>'
        f'<w:tblLayout w:type="fixed"/></w:tblPr><w:tblGrid>{columns}</w:tblGrid>{"".join(rows)}</w:tbl>'
    )


def _row(
    table: Table, cells: Sequence[str], look: str = "", n_bold: int = 0, keep: bool = False, repeat: bool = False
) -> str:
    style = "TableSmall" if _is_dense(table) else "TableText"
    content = "".join(
        f"<w:tc><w:tcPr>{look or _DIVIDED * table.starts_group(place)}</w:tcPr>"
        f"{_paragraph(cell, style, place < n_bold, keep, right=place >= table.text_columns)}</w:tc>"
        for place, cell in enumerate(cells)
    )
    return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' if repeat else ''}</w:trPr>{content}</w:tr>"


def _paragraph(text: str, style: str, bold: bool = False, keep: bool = False, right: bool = False) -> str:
    layout = ("<w:keepNext/>" if keep else "") + ('<w:jc w:val="right"/>' if right else "")
    run = ("<w:rPr><w:b/></w:rPr>" if bold else "") + f'<w:t xml:space="preserve">{escape(printable(text))}</w:t>'
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{layout}</w:pPr><w:r>{run}</w:r></w:p>'
