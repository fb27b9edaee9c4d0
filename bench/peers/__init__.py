"""One program for each peer, run in that peer's own Python environment. timing.py is what they share."""
