"""A report of simulated data says so in every part that could be copied out of it."""

from dataclasses import replace

from riskglass.charts.parts import grid
from riskglass.report.document import Block, Document, Figure, Section, Table

LABEL = "Simulated data"


def labelled(document: Document) -> Document:
    sections = [_section(section) for section in document.sections]
    return replace(document, title=f"{LABEL}: {document.title}", sections=sections)


def _section(section: Section) -> Section:
    return replace(section, blocks=[_block(block) for block in section.blocks])


def _block(block: Block) -> Block:
    if isinstance(block, Section):
        return _section(block)
    if isinstance(block, Table):
        return replace(block, caption=f"{LABEL}. {block.caption}")
    if isinstance(block, Figure):
        chart = block.chart
        return replace(block, chart=lambda: grid([chart()], columns=1).properties(title=LABEL))
    return block
