"""What the blinding masked in a study, and whether the masks would themselves give a system away."""

import re
from dataclasses import dataclass

import pandas as pd

from calibration.dataframes import plain_rows
from calibration.display import plain_text
from calibration.review.blinding import MASK
from calibration.review.rater_view import study_masker
from calibration.study import Study

_AROUND = 70
# A reviewer who sees a mask can guess the system when this share of the masks are one system's.
_TELLING_SHARE = 0.8


@dataclass(frozen=True)
class Masked:
    system: str | None
    written: str
    shown: str


@dataclass(frozen=True)
class MaskAudit:
    """`telling_items` hold a masked response of `given_away`, and are still in review."""

    responses: list[Masked]
    # The system and an excerpt of each response that still shows a word of its own system's name.
    unmasked: list[tuple[str, str]]
    given_away: str | None
    telling_items: list[str]


def audit(study: Study) -> MaskAudit:
    masker, items = study_masker(study), study.items
    columns = ["case", "system", "response"]
    sides = pd.concat([items[["case", f"system_{s}", f"response_{s}"]].set_axis(columns, axis=1) for s in "ab"])
    sides = sides.dropna(subset="response")
    names = "|".join(map(re.escape, (*masker.always, *masker.introduced)))
    suspects = sides[sides["response"].str.contains(names, case=False)].join(study.cases[["prompt", "context"]], "case")

    masked: dict[tuple[str, str | None, str], Masked | None] = {}
    holders, unmasked = [], []
    for item, case, system, response, prompt, context in plain_rows(suspects.reset_index()):
        if (case, system, response) not in masked:
            written, seen = plain_text(response), plain_text(masker.blind(prompt, context, [response]).responses[0])
            start = max(seen.find(MASK) - _AROUND, 0)
            excerpts = (text[start : start + 2 * _AROUND] for text in (written, seen))
            masked[case, system, response] = Masked(system, *excerpts) if written != seen else None
            own = {word.casefold() for word in (system or "", *re.findall(r"[^\W\d_]{3,}", system or ""))}
            if left := next((name for name in masker.names.finditer(seen) if name[1].casefold() in own), None):
                unmasked.append((system, seen[max(left.start() - _AROUND, 0) : left.end() + _AROUND]))
        if masked[case, system, response]:
            holders.append((item, system))

    found = [response for response in masked.values() if response]
    shares = pd.Series([response.system for response in found], dtype="str").value_counts(normalize=True)
    usual = sides.drop_duplicates()["system"].value_counts(normalize=True)
    telling = next((str(s) for s, share in shares.items() if share >= _TELLING_SHARE > usual[str(s)]), None)
    in_review = set(items.index[items["left_out"].isna()]) if telling else set()
    return MaskAudit(
        found, unmasked, telling, sorted({item for item, system in holders if system == telling} & in_review)
    )
