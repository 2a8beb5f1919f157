"""Prefect flows and the server that they report to."""

import os

# Prefect reads these as it is imported, and every way to it leads through this package.
os.environ.update(
    DO_NOT_TRACK="1",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS="false",
    # With no server named, Prefect would start one that has no secret and can be orphaned.
    PREFECT_SERVER_EPHEMERAL_ENABLED="false",
)
