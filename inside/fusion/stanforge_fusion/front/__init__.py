"""What stanc writes: its MIR as a typed tree, and where its C++ has each statement."""
