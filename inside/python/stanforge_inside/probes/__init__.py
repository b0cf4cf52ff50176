"""What verify and bench ask of an environment. A probe gathers facts, and the host judges."""
