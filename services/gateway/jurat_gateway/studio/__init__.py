"""The Studio: pages rendered at the gateway, which make their calls through its one entry point."""
