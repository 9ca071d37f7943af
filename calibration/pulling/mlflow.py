"""MLflow's tracking server, from version 3. A project is an experiment."""

from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from calibration.formats.readers.json_records import Record
from calibration.formats.spans.readers.mlflow import MLFLOW, session_of
from calibration.formats.spans.span import seconds
from calibration.pulling.connection import Connection, NotFoundError, setting
from calibration.pulling.service import Listed, Listing

_TRACES = "/api/3.0/mlflow/traces"
_METADATA = ("mlflow.trace.session", "mlflow.modelId")


class Mlflow:
    tool = MLFLOW
    batch = 50

    def __init__(self) -> None:
        token = setting("MLFLOW_TRACKING_TOKEN")
        user = setting("MLFLOW_TRACKING_USERNAME")
        self._model_names: dict[str, str] = {}
        self.usual_project = setting("MLFLOW_EXPERIMENT_NAME", "MLFLOW_EXPERIMENT_ID")
        self.connection = Connection(
            "MLflow",
            setting("MLFLOW_TRACKING_URI"),
            address_from="MLFLOW_TRACKING_URI",
            keys_from="MLFLOW_TRACKING_TOKEN, or MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD",
            headers={"authorization": f"Bearer {token}"} if token else {},
            login=(user, setting("MLFLOW_TRACKING_PASSWORD")) if user else None,
        )

    def _search(self, path: str, found: str, **query: Any) -> Iterator[Record]:
        page = self.connection.post(path, max_results=500, **query)
        yield from page.get(found, ())
        while page.get("next_page_token"):
            page = self.connection.post(path, max_results=500, page_token=page["next_page_token"], **query)
            yield from page.get(found, ())

    def projects(self) -> dict[str, str]:
        found = self._search("/api/2.0/mlflow/experiments/search", "experiments")
        return {experiment["name"]: experiment["experiment_id"] for experiment in found}

    def traces(self, listing: Listing) -> Iterator[Listed]:
        bounds = ((">=", listing.since), ("<", listing.until))
        conditions = [f"timestamp_ms {sign} {int(time * 1000)}" for sign, time in bounds if time is not None]
        location = {"type": "MLFLOW_EXPERIMENT", "mlflow_experiment": {"experiment_id": listing.project}}
        # Pages go by offset. With the oldest first, a trace that is logged meanwhile moves none.
        query = {"locations": [location], "filter": " AND ".join(conditions), "order_by": ["timestamp_ms ASC"]}
        for info in self._search(f"{_TRACES}/search", "traces", **query):
            tags = info.get("tags", {})
            named = [
                tag for key, value in tags.items() if not key.startswith("mlflow.") for tag in (key, f"{key}={value}")
            ]
            # The rest of the metadata repeats the trace's input and output.
            metadata = {key: value for key, value in info.get("trace_metadata", {}).items() if key in _METADATA}
            kept = {key: info[key] for key in ("trace_id", "state", "assessments", "tags") if key in info}
            more = kept | {"trace_metadata": metadata}
            yield Listed(info["trace_id"], seconds(info["request_time"]), session_of(info), named, more)

    def spans(self, listing: Listing, traces: Sequence[Listed]) -> Iterator[Record]:
        in_the_database = [one.id for one in traces if "TRACKING_STORE" in one.more.get("tags", {}).values()]
        if in_the_database:
            for trace in self.connection.get(f"{_TRACES}/batchGet", trace_ids=in_the_database).get("traces", ()):
                yield trace | {"trace_info": self._named(trace["trace_info"])}
        for one in traces:
            if one.id not in in_the_database:
                data = self.connection.get("/ajax-api/2.0/mlflow/get-trace-artifact", request_id=one.id)
                yield {"info": self._named(one.more), "data": data}

    def _named(self, info: Record) -> Record:
        """Without its scores, and with its version by name, where MLflow gives only an id."""
        model = info.get("trace_metadata", {}).get("mlflow.modelId")
        named = {"mlflow.modelId": self._model_name(model)} if model else {}
        return info | {"assessments": [], "trace_metadata": info.get("trace_metadata", {}) | named}

    def _model_name(self, model: str) -> str:
        if model not in self._model_names:
            try:
                found = self.connection.get(f"/api/2.0/mlflow/logged-models/{quote(model, safe='')}")
                self._model_names[model] = found["model"]["info"]["name"]
            except NotFoundError:
                self._model_names[model] = model
        return self._model_names[model]

    def scores(self, listing: Listing, traces: Sequence[Listed]) -> Iterator[Record]:
        return ({"trace_info": one.more} for one in traces if one.more.get("assessments"))
