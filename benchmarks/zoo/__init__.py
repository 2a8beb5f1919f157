"""The model zoo beside GridSearchCV and beside the published figures."""
