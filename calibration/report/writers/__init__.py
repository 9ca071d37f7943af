"""Blocks as HTML, Markdown, a workbook or terminal text."""
