"""The report's paragraphs, tables and figures inside the app's pages, in the report's own styles."""

from collections.abc import Iterable
from functools import cache

from django import template
from django.utils.safestring import SafeString, mark_safe

from riskglass.report.document import Block
from riskglass.report.writers.html import templates

register = template.Library()


@register.filter
def show(blocks: Block | Iterable[Block] | None) -> SafeString:
    """The report's template escapes every text in the blocks."""
    listed = list(blocks) if isinstance(blocks, list | tuple) else [blocks] * bool(blocks)
    return mark_safe(templates().get_template("blocks.html").module.show(listed, None))  # type: ignore[attr-defined]


@register.simple_tag
def block_styles() -> SafeString:
    return _styles()


@cache
def _styles() -> SafeString:
    return mark_safe(templates().get_template("blocks.css").render())
