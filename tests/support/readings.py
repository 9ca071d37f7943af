"""What the reader made of a file, in plain values."""

import pytest

from calibration.cli.remedy_words import with_flags
from calibration.support.errors import InputError
from tests.support.studies import table_of


def voices(*contents, **options):
    """Each rater with its kind and criterion."""
    labels = table_of(*contents, **options).study.labels
    return set(labels[["rater", "rater_kind", "criterion"]].itertuples(index=False, name=None))


def refusal(*contents, **options):
    with pytest.raises(InputError) as refused:
        table_of(*contents, **options)
    return with_flags(refused.value)


def remarks(*contents, **options):
    return " ".join(with_flags(line) for line in table_of(*contents, **options).account.lines())
