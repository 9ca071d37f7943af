"""Files to tables and back.

A file becomes a `Grid` of text, a `ColumnPlan` says what its columns hold, and `table.assemble` joins the results.
"""
