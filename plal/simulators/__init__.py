"""The twin, the device emulators and the writers of instrument files."""
