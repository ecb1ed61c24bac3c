"""From raw text to triples: finds the entities, pairs them, and asks a relation model about each pair."""
