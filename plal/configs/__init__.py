"""Example campaigns and rigs."""
