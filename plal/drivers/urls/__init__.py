"""URL schemes that pyserial looks up here by module name."""
