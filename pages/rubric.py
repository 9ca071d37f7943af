"""The questions that reviewers and judges are asked."""

from calibration.formats.toml_file import toml_text
from calibration.report.sections.progress import outdated_round
from calibration.web.lead.page import done, download, show_findings, study_page
from calibration.web.lead.rubric_form import rubric_form
from calibration.web.server import worker

study = study_page("Rubric")
show_findings(study, outdated_round)
rubric_form(study, "Save the rubric", lambda notes: done("Saved.", *notes))
if (rubric := worker.ask(study, lambda findings: findings.study.rubric)).criteria:
    download("The saved rubric as a file", toml_text(rubric), study, "rubric.toml")
