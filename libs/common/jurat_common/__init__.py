"""What the SDK and the services share: contracts, documents, redaction, the store, the bus and telemetry."""
