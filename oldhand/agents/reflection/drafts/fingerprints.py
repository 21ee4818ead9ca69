"""How to know again what the user made oldhand forget, without keeping it."""

from oldhand.models.memory import Memory
from oldhand.signals import symptoms
from oldhand.text.stems import stems


def marks_of(memory: Memory) -> list[str]:
    words = " ".join(sorted(set(stems(memory.description))))
    return [memory.key, f"words {words}", *map(symptoms.pattern, memory.triggers.errors)]
