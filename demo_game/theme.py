"""The interface's colours."""

Colour = tuple[int, ...]

BACKDROP = (9, 17, 29)
PANEL = (15, 27, 44)
CARD = (10, 20, 34, 235)
CONTROL = (34, 53, 78)
HOVERED = (48, 73, 105)
ACCENT = (94, 214, 200)
TEXT = (234, 241, 248)
MUTED = (156, 176, 198)
GOLD = (255, 214, 92)
GOOD = (110, 240, 160)
ALARM = (255, 125, 115)
