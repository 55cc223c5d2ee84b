"""The stack as a box diagram: a page that steps through a run, and an SVG of one step.

`rows` and `scene` decide what is drawn and where, for both. The templates in `assets` only paint it.
"""
