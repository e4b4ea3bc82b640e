"""Authentication, REST and gRPC for clients, and the Studio."""
