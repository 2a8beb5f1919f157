"""Readers for UV-Vis spectra."""
