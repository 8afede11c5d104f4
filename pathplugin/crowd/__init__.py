"""Units that find their way, follow it, and keep out of each other's."""
