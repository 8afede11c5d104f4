"""One node budget, shared among many agents, every frame."""
