"""Starts the demo, or says in one line why it cannot."""

import importlib.util
import os
import sys
from collections.abc import Sequence

from demo_game.options import parse


def main(arguments: Sequence[str] | None = None) -> None:
    options = parse(arguments)
    if importlib.util.find_spec("arcade") is None:
        sys.exit('The demo needs Arcade: run pip install ".[demo]" in the project\'s folder.')
    headless = bool(os.environ.get("ARCADE_HEADLESS"))
    if headless and not options.frames:
        sys.exit("ARCADE_HEADLESS shows no window: unset it, or add --screenshot out.png.")
    try:
        from demo_game.window import DemoWindow

        window = DemoWindow(options)
    except Exception as error:  # each platform and driver fails with a class of its own
        sys.exit(_advice(error))
    try:
        window.show(options.scene)
        window.play()
    except (OSError, ValueError) as error:
        sys.exit(f"demo_game: {error}")
    except KeyboardInterrupt:
        pass
    finally:
        window.close()


def _advice(error: Exception) -> str:
    if type(error).__name__ == "NoSuchDisplayException":
        return (
            "The demo found no display: run it on a desktop, or set ARCADE_HEADLESS=1 and add "
            "--screenshot out.png."
        )
    cause = " ".join(f"{type(error).__name__}: {error}".split())
    return (
        "The demo needs OpenGL 3.3: update your graphics driver, or on Linux install libgl1, "
        f"libegl1 and libgl1-mesa-dri ({cause})."
    )


if __name__ == "__main__":
    main()
