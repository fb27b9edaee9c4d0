"""The names, types and shapes of columns."""

import json
from collections.abc import Sequence
from typing import Any

from ..._arguments import Path
from ..._errors import InvalidError
from ..common._type_names import name_of


class Schema:
    """Starts empty, or from one of MindSpore's JSON files."""

    def __init__(self, schema_file: Path | None = None) -> None:
        self.columns: dict[str, dict[str, Any]] = {}
        self.num_rows: int | None = None
        if schema_file is not None:
            with open(schema_file, encoding="utf-8") as file:
                self.from_json(json.load(file))

    def add_column(self, name: str, de_type: Any, shape: Sequence[int] | None = None) -> None:
        if name in self.columns:
            raise InvalidError(f'the schema already has a column "{name}"')
        dtype = name_of(de_type)
        column = self.columns[name] = {"type": "string" if dtype == "str" else dtype, "rank": 1}
        if shape is not None:
            column.update(shape=list(shape), rank=len(shape))

    def parse_columns(self, columns: dict[str, Any] | list[dict[str, Any]]) -> None:
        named = columns.items() if isinstance(columns, dict) else ((item["name"], item) for item in columns)
        self.columns = {}
        for name, column in named:
            self.add_column(
                name, column["type"], column.get("shape", [] if column.get("rank") == 0 else None)
            )

    def from_json(self, json_obj: dict[str, Any]) -> None:
        self.parse_columns(json_obj["columns"])
        self.num_rows = json_obj.get("numRows")

    def to_json(self) -> str:
        rows = {"numRows": self.num_rows} if self.num_rows else {}
        return json.dumps({"columns": self.columns, **rows})


def as_schema(given: Schema | Path) -> Schema:
    return given if isinstance(given, Schema) else Schema(given)
