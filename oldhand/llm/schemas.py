"""A tool's JSON schema in few tokens, since every request pays for them."""

from typing import Any

_UNWANTED = frozenset({"title", "default", "$defs", "discriminator", "additionalProperties"})


def brief_schema(node: Any) -> Any:
    """Its `$ref`s must be inlined already. An argument that may be null may be left out instead."""
    if isinstance(node, list):
        return [brief_schema(item) for item in node]
    if not isinstance(node, dict):
        return node
    kinds = [kind for kind in node.get("anyOf", ()) if kind != {"type": "null"}]
    if len(kinds) == 1 and "default" in node:
        return brief_schema(kinds[0] | {k: v for k, v in node.items() if k != "anyOf"})
    kept = {key: brief_schema(value) for key, value in node.items() if key not in _UNWANTED}
    if "properties" in node:  # whose names may be those of keywords
        kept["properties"] = {name: brief_schema(of) for name, of in node["properties"].items()}
    if isinstance(values := node.get("additionalProperties"), dict):
        kept["additionalProperties"] = brief_schema(values)
    if isinstance(node.get("description"), str):
        kept["description"] = " ".join(node["description"].split())
    return kept
