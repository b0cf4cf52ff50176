"""What a model sends to the device, by the compilers' own output; and what a finished fit used."""
