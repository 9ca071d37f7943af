"""Findings that show themselves in a notebook."""

from calibration.analysis.findings import Findings
from calibration.report.contents import opening
from calibration.report.document import Block
from calibration.report.sections import agreement


class ShownFindings(Findings):
    def _blocks(self) -> list[Block]:
        return [*opening(self), *agreement.figures(self), *agreement.verdicts(self)]

    def _repr_html_(self) -> str:
        from calibration.report.writers.html import fragment, stylesheet

        return f"<style>{stylesheet()}</style>{fragment([*self._blocks(), *agreement.charts(self)], raw=True)}"

    def __repr__(self) -> str:
        from calibration.report.writers.text import terminal_text

        return terminal_text(self._blocks())
