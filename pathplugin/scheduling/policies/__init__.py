"""Who is served next. A policy knows requests and agents only by number, and is all compiled."""
