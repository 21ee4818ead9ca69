"""What other tools keep for an agent: rule files, folders of notes, and exports."""
