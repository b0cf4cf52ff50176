"""What a model sends to the device, by stanc's own output; and what a finished fit used."""
