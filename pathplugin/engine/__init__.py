"""The one best-first loop, with its frontier and its labels, and their repair after an edit."""
