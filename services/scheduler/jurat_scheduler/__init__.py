"""The scheduler: evaluations, attempts, sessions, leases, deadlines and the queue."""
