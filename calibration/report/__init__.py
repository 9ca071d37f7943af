"""Findings in words, tables and charts.

The `sections` modules lay findings out as the blocks of `document`. Pages and every kind of report render those blocks.
"""
