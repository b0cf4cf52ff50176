"""The CPU against the device, on one model."""
