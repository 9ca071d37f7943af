"""What a lead has said once for a whole study, which changes none of its figures."""

from calibration.store.database.connection import Database, writing
from calibration.store.study.settings import set_setting, settings_of


def budget_of(db: Database, study_id: int) -> float | None:
    """The most, in dollars, that any one run, trial, search or other use of a model may spend."""
    budget: float | None = settings_of(db, study_id, "budget").get("budget")
    return budget


def set_budget(db: Database, study_id: int, budget: float | None) -> None:
    with writing(db):
        set_setting(db, study_id, "budget", budget)


def always_removed(db: Database, study_id: int) -> list[str]:
    """Names and the like, to take out of golden cases and worked examples."""
    return list(settings_of(db, study_id, "always_removed").get("always_removed", []))


def set_always_removed(db: Database, study_id: int, pieces: list[str]) -> None:
    with writing(db):
        set_setting(db, study_id, "always_removed", pieces)
