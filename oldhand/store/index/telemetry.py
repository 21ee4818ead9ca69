"""Switch off the reporting that our dependencies turn on by default."""

import os


def switch_off() -> None:
    """Must run before onnxruntime or huggingface_hub is imported: they read these once."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ["ANONYMIZED_TELEMETRY"] = "False"
