"""The `pathplugin` command."""

from pathplugin.cli.commands import main

__all__ = ["main"]
