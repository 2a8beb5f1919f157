"""Keeping the beam off unless a live process is watching it."""
