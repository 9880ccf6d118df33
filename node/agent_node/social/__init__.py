"""Finding agents, ratings, tips and reputation."""
