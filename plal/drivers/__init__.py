"""Serial devices, the beam's guardian, and readers of the files that instruments write."""
