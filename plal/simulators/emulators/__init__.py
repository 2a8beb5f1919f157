"""Byte-level emulators of the rig, and the bench that joins them."""
