"""Scanner drivers, and the path that they follow."""
