"""Incremental searches, and what they return."""
