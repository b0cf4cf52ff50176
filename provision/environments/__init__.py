"""Built environments, whichever back end is below: listing, opening, running and cleaning."""
