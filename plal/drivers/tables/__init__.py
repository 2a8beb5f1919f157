"""Grids of cells from CSV, TSV and xlsx files, and the tables that people keep in them."""
