"""A table of a training run's progress, in a file."""

import socket
import time
from collections.abc import Iterable, Mapping
from typing import Any


class ExternalLogger:
    """Override these to send a `ModelTrainerLog`'s rows somewhere else too."""

    def set_runtime_args(self, runtime_args: dict[str, Any]) -> None:
        """Gets the run's settings, with its `experiment_id` and `hostname`."""

    def log(self, log_dict: dict[str, Any]) -> None:
        """Gets each row."""


class ModelTrainerLog:
    """Writes EXPNAME_DATE_TIME.log: the settings as a comment, then rows with commas."""

    def __init__(
        self,
        expname: str,
        runtime_args: Any,
        external_loggers: Iterable[ExternalLogger] | None = None,
    ) -> None:
        self.experiment_id = f"{expname}_{time.strftime('%Y%m%d_%H%M%S')}"
        self.filename = f"{self.experiment_id}.log"
        self.headers: list[str] | None = None
        self.start_time = self.last_time = time.time()
        self.last_input_count = 0
        self.external_loggers = list(external_loggers or ())
        self.logstr(f"# {runtime_args}")
        for logger in self.external_loggers:
            settings = runtime_args if isinstance(runtime_args, Mapping) else vars(runtime_args)
            logger.set_runtime_args(
                {**settings, "experiment_id": self.experiment_id, "hostname": socket.gethostname()}
            )

    def logstr(self, str: str) -> None:
        with open(self.filename, "a", encoding="utf-8") as file:
            print(str, file=file)

    def log(self, input_count: int, batch_count: int, additional_values: Mapping[str, Any]) -> None:
        """Both counts are totals since the start. The first row's keys make the heading."""
        now = time.time()
        seconds, inputs = now - self.last_time, input_count - self.last_input_count
        row = {
            "time_spent": seconds,
            "cumulative_time_spent": now - self.start_time,
            "input_count": inputs,
            "cumulative_input_count": input_count,
            "cumulative_batch_count": batch_count,
            "inputs_per_sec": inputs / seconds if seconds > 0 else 0.0,
            **{key: additional_values[key] for key in sorted(additional_values)},
        }
        self.last_time, self.last_input_count = now, input_count
        if self.headers is None:
            self.headers = list(row)
            self.logstr(",".join(row))
        self.logstr(",".join(map(str, row.values())))
        for logger in self.external_loggers:
            logger.log(row)
