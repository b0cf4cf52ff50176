"""What a model sends to the device, by the compiler's own plan; and what a finished fit ran."""
