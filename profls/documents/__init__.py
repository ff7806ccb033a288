"""Source text: what the editor has open, what is on disk, its functions and its edits."""
