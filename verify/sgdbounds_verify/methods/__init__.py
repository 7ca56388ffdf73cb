"""Update rules, mirror maps, and how each measure is recorded."""
