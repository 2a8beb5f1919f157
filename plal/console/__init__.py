"""The operator's web page. It calls the same operations as the commands do."""
