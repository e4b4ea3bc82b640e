"""The JSON Schema of the suite file, derived from its models."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from jurat_common.documents.suite import Suite


class _ForEditors(GenerateJsonSchema):
    """Leaves out what only a Python caller would write: titles for keys, and null for a key that is left out."""

    def generate_inner(self, schema: Any) -> dict[str, Any]:
        # pydantic leaves the bounds of a number that has a validator under its own names.
        described = super().generate_inner(schema)
        for own, standard in self.ValidationsMapping.numeric.items():
            if own in described:
                described[standard] = described.pop(own)
        return described

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> dict[str, Any]:
        described = super().default_schema(schema)
        return {key: value for key, value in described.items() if (key, value) != ("default", None)}


def suite_file_schema() -> dict[str, Any]:
    schema = Suite.model_json_schema(schema_generator=_ForEditors)
    schema["properties"]["$schema"] = {"type": "string"}
    return {"$schema": _ForEditors.schema_dialect, **schema, "title": "Jurat suite", "required": ["cases"]}
