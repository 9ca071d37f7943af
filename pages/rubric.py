"""The questions that reviewers and judges are asked."""

from calibration.formats.toml_file import toml_text
from calibration.web import worker
from calibration.web.page import done, download, study_page
from calibration.web.rubric_form import rubric_form

study = study_page("Rubric")
rubric_form(study, "Save the rubric", lambda notes: done("Saved.", *notes))
if (rubric := worker.ask(study.id, lambda findings: findings.study.rubric)).criteria:
    download("The saved rubric as a file", toml_text(rubric), study, "rubric.toml")
