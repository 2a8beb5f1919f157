"""Readers for dynamic light scattering and zeta potential exports."""
