"""Specs and the vocabulary's types. Every other layer may import these."""
